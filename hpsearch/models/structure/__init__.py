"""Choosing a model's structure: its inputs, how each curve is projected and compared, and its kernel."""

from hpsearch.models.structure.result import StructureSelection
from hpsearch.models.structure.selection import select_structure

__all__ = ["StructureSelection", "select_structure"]
