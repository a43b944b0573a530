"""A model remembers its inputs' units, wherever the file stated them, and refuses others."""

import numpy as np
import pandas as pd
import pytest

from hpsearch import GPRegressor, InputError, check_data, check_file, predict_file, read_table
from hpsearch.estimators.prediction import read_inputs
from hpsearch.tables import files
from hpsearch.text.units import same_unit

PLACES = ["cells", "row", "round brackets", "square brackets"]
GAPS = [5, 10, 20, 30, 45, 60]


def text(place, unit, gaps):
    name = {"round brackets": f"gap ({unit})", "square brackets": f"gap [{unit}]"}.get(place, "gap")
    units_row = f"{unit},\n" if place == "row" else ""
    suffix = f" {unit}" if place == "cells" else ""
    return f"{name},y\n{units_row}" + "".join(f"{gap}{suffix},{2 * gap + 1}\n" for gap in gaps)


@pytest.fixture
def trained(saved):
    def trained(place, unit, gaps=GAPS):
        check = check_file(saved(text(place, unit, gaps), "train.csv"))
        return GPRegressor(sampler=None).fit(check.X, check.y)

    return trained


@pytest.mark.parametrize("place", PLACES)
def test_tables_and_checks_carry_the_unit(saved, place):
    path = saved(text(place, "um", GAPS))
    for table in (read_table(path), check_data(read_table(path)).X, check_file(path).X):
        assert table.attrs["units"] == {table.columns[0]: "µm"}


@pytest.mark.parametrize("asked", PLACES)
@pytest.mark.parametrize("place", PLACES)
def test_another_unit_is_refused_and_the_same_one_accepted(trained, saved, place, asked):
    model = trained(place, "µm")
    for read in (read_inputs, lambda *arguments: list(predict_file(*arguments))):
        with pytest.raises(InputError, match=r"is in cm, but .* in µm\. Convert it to µm"):
            read(model, saved(text(asked, "cm", [20])))
    for content in (text(asked, "um", [20]), text(asked, "microns", [20]), text("nowhere", "", [20])):
        assert read_inputs(model, saved(content))[model.input_names_[0]].tolist() == [20]


@pytest.mark.parametrize("asked", PLACES)
def test_a_model_that_has_its_unit_only_in_the_name(saved, asked):
    model = GPRegressor(sampler=None).fit(pd.DataFrame({"gap (MPa)": GAPS}), GAPS)
    with pytest.raises(InputError, match=r"is in mPa, but .* in MPa"):
        read_inputs(model, saved(text(asked, "mPa", [20])))


@pytest.mark.parametrize("place", ["cells", "nowhere"])
def test_a_unit_that_changes_in_a_later_chunk_is_refused(trained, saved, monkeypatch, place):
    monkeypatch.setattr(files, "MAX_CELLS_PER_CHUNK", 1)
    path = saved("gap,y\n" + "20 mm,1\n" * 200 + "2 cm,1\n" * 200)
    with pytest.raises(InputError, match=r"Line 202 .*in mm, not cm"):
        list(predict_file(trained(place, "mm"), path))


@pytest.mark.parametrize("asked", PLACES)
@pytest.mark.parametrize("place", PLACES)
def test_a_percentage_means_the_same_in_a_cell_and_under_a_heading(trained, saved, place, asked):
    model = trained(place, "%")
    read = read_inputs(model, saved(text(asked, "%", [20])))[model.input_names_[0]]
    np.testing.assert_allclose(read, model.training_data()[0].iloc[2])


def test_fractions_under_a_percent_heading(trained, saved):
    model = trained("round brackets", "%", [gap / 100 for gap in GAPS])
    assert read_inputs(model, saved("gap\n20%\n"))["gap (%)"].tolist() == [0.2]
    with pytest.raises(InputError, match="percentages or fractions"):
        read_inputs(trained("cells", "%"), saved("gap (%)\n0.2\n"))


@pytest.mark.parametrize(
    ("place", "gaps", "content"),
    [
        ("cells", GAPS, "gap\n20\n"),
        ("cells", [gap / 100 for gap in GAPS], "gap\n0.2\n"),
        ("nowhere", [0, *GAPS], "gap\n20%\n"),
        ("round brackets", [gap / 100 for gap in GAPS], "gap (%)\n20\n"),
        ("round brackets", [gap / 100 for gap in GAPS], "gap\n0.5%\n"),
    ],
)
def test_percentages_that_could_be_off_by_100_are_refused(trained, saved, place, gaps, content):
    with pytest.raises(InputError, match="percentages or fractions"):
        read_inputs(trained(place, "%", gaps), saved(content))


def test_fractions_mean_the_same_with_and_without_the_sign(trained, saved):
    assert read_inputs(trained("cells", "%"), saved("gap\n0.2\n"))["gap"].tolist() == [0.2]
    assert read_inputs(trained("nowhere", "", [0.1, 0.3, 0.6]), saved("gap\n20%\n"))["gap"].tolist() == [0.2]


@pytest.mark.parametrize(("place", "content"), [("nowhere", "gap\n20%\n"), ("cells", "gap\n20\n")])
def test_a_data_frame_that_could_be_off_by_100_is_refused(trained, saved, place, content):
    model = trained(place, "%")
    with pytest.raises(InputError, match="percentages or fractions"):
        model.predict(read_table(saved(content)))
    with pytest.raises(InputError, match="holds numbers, but row 0 has '20%'"):
        model.predict(pd.DataFrame({"gap": ["20%"]}))


def test_a_data_frame_of_fractions_is_taken_with_and_without_the_sign(trained, saved):
    signed, bare = trained("cells", "%"), trained("nowhere", "", [gap / 100 for gap in GAPS])
    for model in (signed, bare):
        expected = model.predict(np.array([[0.2], [1.5]]))
        assert model.predict(read_table(saved("gap\n20%\n150%\n"))) == pytest.approx(expected)
        assert model.predict(pd.DataFrame({"gap": [0.2, 1.5]})) == pytest.approx(expected)


def test_small_percentages_are_doubted_only_in_a_workbook(trained, sheet):
    model, path = trained("round brackets", "%", [0, *GAPS]), sheet([["gap (%)", "b"], [0.25, 1], [0.5, 2]])
    if path.suffix == ".csv":
        assert read_inputs(model, path)["gap (%)"].tolist() == [0.25, 0.5]
    else:
        with pytest.raises(InputError, match="percentages or fractions"):
            read_inputs(model, path)


def test_brackets_that_hold_no_unit_tell_columns_apart(saved):
    table = read_table(saved("T (inlet),x[2],y\n1,2,3\n4,6,5\n2,9,7\n"))
    assert table.attrs["units"] == {}
    model = GPRegressor(sampler=None).fit(table.iloc[:, :2], table["y"])
    with pytest.raises(InputError, match=r"needs 'T \(inlet\)'"):
        read_inputs(model, saved("T (outlet),x[2]\n1,2\n"))


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        *[("°C", other, True) for other in ["degC", "deg C", "℃", "C", "ºC", "Celsius"]],
        *[("m³/h", other, True) for other in ["m3/h", "m^3/hr", "m3 h-1", "[m³ / h]"]],
        ("mm", "MM", True),
        ("mm", "millimetres", True),
        ("mL/min", "ml/min", True),
        ("N m", "Nm", True),
        ("s", "sec", True),
        ("mW", "MW", False),
        ("Nm", "nm", False),
        ("°C", "°F", False),
        ("°C", "K", False),
        ("m", "min", False),
        ("wt%", "mol%", False),
    ],
)
def test_spellings_of_a_unit(first, second, same):
    assert same_unit(first, second) == same
