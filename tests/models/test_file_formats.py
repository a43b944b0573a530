"""Sample files of every format and estimator: they open as recorded, and damage to them shows at loading."""

import copy
import inspect
import io
import json
import pkgutil
import re
import sys
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import hpsearch
from hpsearch import AutoGPRegressor, GPRegressor, InputError, inference, kernels, load, maps, objectives
from hpsearch.estimators.base import write_model
from hpsearch.estimators.catalogue import STORED
from hpsearch.gp.averaging import Averaging
from hpsearch.gp.inference.exact.reweighted import Censored, HeavyTails
from hpsearch.gp.inputs import Inputs
from hpsearch.gp.kernels.warped import WarpedInputs
from hpsearch.gp.maps.fixed import Indicators, MapChain, Shapes, ShiftedLogs, Subset
from hpsearch.gp.part import Part
from hpsearch.gp.warps.shifted_log import ShiftedLog
from hpsearch.models.file import parts
from hpsearch.models.file.archive import FORMAT_VERSION
from tests.models.samples.make import FOLDER, models, table
from tests.own_parts import Cauchy, Laboratory

SAMPLES = sorted(path.stem for path in FOLDER.glob("*.npz"))
pytestmark = pytest.mark.filterwarnings("ignore::hpsearch.HpsearchWarning")


def recorded(sample):
    """Return some rows, and the first target's mean and deviation as they were when the file was written."""
    version, _, name = sample.removeprefix("format_").partition("_")
    special = {"format_1": ("format_1", "y"), "format_1_own": ("format_1_own", "a")}
    file, name = special.get(sample, ("format_1_others" if version == "1" else f"format_{version}", name))
    rows = pd.read_csv(FOLDER / f"{file}.csv")
    if name == "auto":  # its deviation is calibrated when it is asked for, by rules that no file holds
        rows["auto_std"] = load(FOLDER / f"{sample}.npz").predict(rows, return_std=True)[1]
    return rows, rows[[f"{name}_mean", f"{name}_std"]].T


def saved(model):
    write_model(model, file := io.BytesIO())
    return io.BytesIO(file.getvalue())


def unpacked(file):
    with np.load(file) as archive:
        arrays = dict(archive)
    return arrays, json.loads(arrays.pop("description").tobytes())


def packed(arrays, description):
    np.savez(
        file := io.BytesIO(), **arrays, description=np.frombuffer(json.dumps(description).encode(), "u1")
    )
    return io.BytesIO(file.getvalue())


def nodes(node, path=()):
    """Yield every part of a description, with the keys that lead to it."""
    yield path, node
    if isinstance(node, dict | list):
        for key, child in node.items() if isinstance(node, dict) else enumerate(node):
            yield from nodes(child, (*path, key))


def place(path):
    return ".".join(key for key in path if isinstance(key, str) and key not in ("state", "list", "fields"))


def without_a_row(model):
    return model.update(delete=[0], reestimate=model.stored_as in ("additive", "subspace"))


def test_every_estimator_has_a_sample_of_every_format():
    for version in range(1, FORMAT_VERSION + 1):
        kinds = {type(load(path)) for path in FOLDER.glob(f"format_{version}*.npz")}
        assert kinds == {*STORED.values(), Laboratory} - ({AutoGPRegressor} if version == 1 else set())


@pytest.mark.parametrize("sample", SAMPLES)
def test_a_sample_predicts_as_recorded_and_updates_and_saves_again(sample):
    model, (rows, expected) = load(FOLDER / f"{sample}.npz"), recorded(sample)
    again = load(saved(model))
    same = [model, again] + ([] if model.stored_as in ("additive", "subspace") else [model.update(delete=[])])
    for each in same:
        np.testing.assert_allclose(each.estimators_[0].predict(rows, return_std=True), expected, rtol=1e-6)
    assert again.summary() == model.summary()
    updated = without_a_row(model)
    assert len(updated.loo()) == len(model.loo()) - 1
    for other in (load(saved(updated)), without_a_row(again)):
        np.testing.assert_allclose(other.predict(rows, True), updated.predict(rows, True), rtol=1e-6)


def test_a_file_of_format_1_keeps_its_parameters_free_to_search():
    model = load(FOLDER / "format_1.npz")
    searched = model.update(reestimate="noise")
    assert list(searched.study_.best_params) == ["noise_ratio"]
    assert searched.length_scales_ == pytest.approx(model.length_scales_)


def test_a_file_of_format_1_keeps_the_users_classes_and_every_target():
    model, rows = load(FOLDER / "format_1_own.npz"), recorded("format_1_own")[0]
    for each in (model, load(saved(model))):
        assert (type(each), type(each.kernel)) == (Laboratory, Cauchy)
        found = each.predict_table(rows).filter(regex="mean|std")
        pd.testing.assert_frame_equal(found, rows[found.columns], rtol=1e-6)
        assert each.target_names_ == ["a", "b", "c"]


@pytest.fixture(scope="module")
def fresh():
    """These models hold every part that we have."""
    X, y = table()
    settings = kernels.RBF([kernels.Fixed(30.0), kernels.Bounded(1, 90), 1.0])
    ranges, codes = np.array([[0.0] * 4, [200.0] * 4]), np.arange(3.0)
    chain = MapChain(
        [
            Shapes([[1, 2]]),
            ShiftedLogs(ranges, np.eye(4)[0]),
            Indicators([3] * 3, codes, codes, [3]),
            Subset([0, 4]),
        ]
    )
    others = [
        GPRegressor(WarpedInputs(kernels.RBF(), ranges), HeavyTails(), sampler=None),
        GPRegressor("rbf", Censored(y.min()), chain, target_transform=ShiftedLog(0, 99, 1), sampler=None),
        *(GPRegressor(kernels.make(name), sampler=None) for name in kernels.BY_NAME),
        *(GPRegressor(objective=objectives.make(name), sampler=None) for name in objectives.BY_NAME),
        GPRegressor(kernels.Separable(settings) + kernels.White() + 1.0, inference.Exact(), sampler=None),
        GPRegressor("rbf", inference.Sparse(5), maps.PLS(1), sampler=None, target_transform="log"),
        GPRegressor("rbf", inference.Local(5), maps.Curves({"f": [0, 1]}), sampler=None),
    ]
    taylor = GPRegressor(inference=inference.TaylorPoints(), sampler=None)
    ours = [model for name, model in models().items() if name != "own"]
    return [*ours, *(model.fit(X, y) for model in others), taylor.fit(X, y, gradients=np.ones(X.shape))]


def our_classes():
    for module in pkgutil.walk_packages(hpsearch.__path__, "hpsearch."):
        if module.name.startswith(("hpsearch.gp.", "hpsearch.models.", "hpsearch.estimators.")):
            members = vars(pkgutil.resolve_name(module.name)).values()
            yield from (kind for kind in members if inspect.isclass(kind) and kind.__module__ == module.name)


def test_a_file_names_no_module_or_class_of_ours(fresh):
    names = {kind.__name__ for kind in our_classes()}
    for model in fresh:
        description = unpacked(saved(model))[1]
        for target in description["targets"]:
            del target["notes"]  # sentences for the reader
        text = re.sub(r"weight\[.*?\]", "", json.dumps(description))  # names that the user sees in params_
        assert "hpsearch" not in text and "defined_in" not in text
        assert not names & set(re.findall(r"\w+", text))


def test_every_attribute_of_every_part_is_a_field_of_the_file(fresh, monkeypatch):
    found, record_of = {}, parts.record_of

    def recording(value):
        found.setdefault(type(value), set()).update(getattr(value, "__dict__", ()))
        return record_of(value)

    for module in ("parts", "posteriors", "fits", "archive"):
        monkeypatch.setattr(f"hpsearch.models.file.{module}.record_of", recording)
    for model in fresh:
        model.summary()  # which fills any caches
        saved(model)
    recording(Inputs.of(np.eye(2), np.ones(2)))  # which only a user's part keeps
    for name, (kind, fields) in parts.PARTS.items():
        derived = {key for key, member in inspect.getmembers(kind) if isinstance(member, cached_property)}
        assert found[kind] - derived <= set(fields.split()), name


def test_every_part_that_can_be_used_has_a_name_in_the_file():
    """An average is stored as its members, and a base class as its subclasses."""
    ours = {kind for kind in our_classes() if issubclass(kind, Part) and not issubclass(kind, Averaging)}
    leaves = {kind for kind in ours if not ours & set(kind.__subclasses__())}
    assert leaves <= {kind for kind, _ in parts.PARTS.values()}


def damaged(array):
    """Yield the array cut, reshaped, retyped, and with a position out of range."""
    if array.size:
        yield from (("short", array[:-1]), ("empty", array[:0]), ("first", array[:1]))[
            : 3 if array.ndim else 0
        ]
        yield "nested", array[None]
        yield "text", array.astype(str)
        yield "retyped", array.astype(float) if array.dtype.kind != "f" else np.nan_to_num(array).astype(bool)
    if array.ndim == 2:
        yield from (("narrow", array[:, :-1]), ("flat", array.ravel()))
    if array.dtype.kind == "i" and array.size:
        yield from (("beyond", array + 1000), ("negative", array - 1000))


def is_like_another(path):
    """A stack's members are read as the single GPs of the other samples are, so one of them will do."""
    return (
        path[2:4] == ("posterior", "members") and "fit" in path and (path[4] > 0 or "posterior" in path[5:])
    )


def fault_in(file, rows, expected):
    """Return what goes wrong after loading, or None if the file is refused or predicts any `expected`."""
    try:
        model = load(file)
    except InputError:
        return None
    try:
        found = model.estimators_[0].predict(rows, return_std=True)
        np.testing.assert_allclose(found, np.nan_to_num(found) if expected is None else expected, rtol=1e-6)
        model.predict(rows, return_cov=True), model.summary(), model.relevance(n_samples=10)
        load(saved(model))
        if model.stored_as not in ("additive", "subspace"):  # which would be fitted anew
            without_a_row(model).predict(rows)
    except Exception as error:
        return f"{type(error).__name__}: {' '.join(str(error).split())[:80]}"
    return None


@pytest.mark.parametrize("sample", SAMPLES)
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_damaged_array_is_refused_at_loading_or_harmless(sample):
    """Format 2 describes each array. If that is made to agree, the file may be another model, but works."""
    (arrays, description), (rows, expected), faults = unpacked(FOLDER / f"{sample}.npz"), recorded(sample), {}
    references = [(path, node) for path, node in nodes(description) if isinstance(node, dict)]
    for key in (key for key in arrays if key.startswith("arr_")):
        own = [(path, node) for path, node in references if f"arr_{node.get('array')}" == key]
        if is_like_another(own[0][0]):
            continue
        for how, array in damaged(arrays[key]):
            name, changed = f"{key} {place(own[0][0])} {how}", arrays | {key: array}
            faults[name] = fault_in(packed(changed, description), rows, expected)
            if "shape" in own[0][1]:
                text = json.dumps(description).replace(
                    json.dumps(own[0][1]),
                    json.dumps(own[0][1] | {"shape": array.shape, "type": array.dtype.kind}),
                )
                faults[f"{name}, as described"] = fault_in(packed(changed, json.loads(text)), rows, None)
    assert len(faults) > 50
    assert not any(faults.values()), [f"{damage}: {fault}" for damage, fault in faults.items() if fault]


@pytest.mark.parametrize("sample", SAMPLES)
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_position_out_of_range_is_refused_at_loading_or_harmless(sample):
    (arrays, description), (rows, expected), faults = unpacked(FOLDER / f"{sample}.npz"), recorded(sample), {}
    counted = {
        "positions",
        "scalars",
        "groups",
        "partition",
        "offsets",
        "weighted",
        "array",
        "knots",
        "levels",
    }
    counted |= {"n_scales", "n_shape", "n_real", "n_neighbours", "n_rows"}
    for path, node in nodes(description):
        kind = place(path)
        if type(node) is int and counted & set(path) and "options" not in path and kind not in faults:
            changed = parent = copy.deepcopy(description)
            for key in path[:-1]:
                parent = parent[key]
            parent[path[-1]] = 1000
            faults[kind] = fault_in(packed(arrays, changed), rows, expected)
    assert len(faults) > 5
    assert not any(faults.values()), [f"{damage}: {fault}" for damage, fault in faults.items() if fault]


@pytest.mark.parametrize("sample", ["format_1_own", "format_2_own"])
@pytest.mark.parametrize("replaced", ["Cauchy", "Laboratory"])
def test_loading_imports_and_calls_nothing_that_the_file_names(sample, replaced, tmp_path, monkeypatch):
    (tmp_path / "unimported.py").write_text("class Cauchy: ...\n")
    monkeypatch.syspath_prepend(tmp_path)
    calls = []
    monkeypatch.setattr("tests.own_parts.record", lambda *_, **__: calls.append(1), raising=False)
    arrays, description = unpacked(FOLDER / f"{sample}.npz")
    for name in ("unimported:Cauchy", "tests.own_parts:record", f"{Path.__module__}:Path"):
        text = json.dumps(description).replace(f"tests.own_parts:{replaced}", name)
        with pytest.raises(InputError, match="not a known part of a model"):
            load(packed(arrays, json.loads(text)))
    assert not calls and "unimported" not in sys.modules
