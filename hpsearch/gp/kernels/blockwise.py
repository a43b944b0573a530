"""Sums and products of one kernel for each input, or for each block of inputs."""

from collections.abc import Sequence
from dataclasses import replace

from hpsearch.gp.inputs import ColumnSelection, Inputs
from hpsearch.gp.kernels.base import Combination, Kernel, Product, Sum
from hpsearch.gp.parameters import Parameter
from hpsearch.gp.part import Part


class _Blockwise(Combination):
    """It has a copy of `kernel` for each column, or for each of the `blocks` of columns."""

    def __init__(
        self,
        kernel: Kernel,
        *,
        blocks: Sequence[ColumnSelection] | None = None,
        columns: ColumnSelection = None,
    ):
        super().__init__(kernel)
        self.kernel = kernel
        self.blocks = blocks
        self.columns = columns

    def spread_out(self, inputs: Inputs) -> Inputs:
        """Make the parts, and return the inputs as they are to see them."""
        chosen = inputs.positions(self.kernel.columns if self.columns is None else self.columns)
        blocks = (
            list(inputs.scale_groups(inputs.varying(chosen)).values()) if self.blocks is None else self.blocks
        )
        self.parts = [self.kernel.on(block) for block in blocks] or [self.kernel]
        return replace(inputs, enclosing=chosen, components=None)

    def names_its_columns(self) -> bool:
        return self.blocks is not None or super().names_its_columns()

    __repr__, _arguments, _assign = Part.__repr__, Part._arguments, Part._assign


class Additive(_Blockwise, Sum):
    """A sum of one kernel for each input, or for each block of inputs, has effects that do not interact.

    Parameters
    ----------
    kernel : Kernel
        The kernel that each input or block gets a copy of.
    blocks : list of lists of str or int, optional
        The columns of each block. By default each input is a block.
    columns : str, int or a list of them, optional
        The names or positions of the columns that the kernel sees. By default it sees all numeric ones.

    Examples
    --------
    >>> from hpsearch import GPRegressor, kernels, problems
    >>> kernel = kernels.Additive(kernels.RBF(), blocks=[["temperature", "time"], ["catalyst"]])
    >>> "weight[catalyst]" in GPRegressor(kernel).fit(*problems.example(n=30)).params_
    True
    """

    def prepare(self, inputs: Inputs) -> list[Parameter]:
        return super().prepare(self.spread_out(inputs))


class Separable(_Blockwise, Product):
    """A product of one kernel for each input, or for each block of inputs, is that of classical kriging.

    Parameters
    ----------
    kernel : Kernel
        The kernel that each input or block gets a copy of.
    blocks : list of lists of str or int, optional
        The columns of each block. By default each input is a block.
    columns : str, int or a list of them, optional
        The names or positions of the columns that the kernel sees. By default it sees all numeric ones.

    Examples
    --------
    >>> from hpsearch import GPRegressor, kernels, problems
    >>> kernel = kernels.Separable(kernels.Matern32(), columns=["temperature", "time"])
    >>> list(GPRegressor(kernel).fit(*problems.example(n=30)).params_)
    ['length_scale[temperature]', 'length_scale[time]', 'noise_ratio']
    """

    def prepare(self, inputs: Inputs) -> list[Parameter]:
        inputs = self.spread_out(inputs)
        # Among a map's features, the categories count as a factor too.
        categories = inputs.scale_labels is not None and inputs.varying(
            inputs.positions(None, categorical=True)
        )
        return super().prepare(
            replace(inputs, n_factors=inputs.n_factors * (len(self.parts) + bool(categories)))
        )
