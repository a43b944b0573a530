"""No command or method replaces a file that is not its own earlier output, and none leaves half a file."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

import hpsearch
from hpsearch import InputError, outputs
from hpsearch.cli import main
from hpsearch.report.style import new_figure, save_png

QUICK = ["--jobs", "1", "--samplers", "gradient", "--objectives", "map", "--repeats", "2"]


def status(*arguments):
    with pytest.raises(SystemExit) as finished:
        main([str(argument) for argument in arguments])
    return finished.value.code or 0


def write_table(path, seed):
    X, y = hpsearch.problems.example(n=24, seed=seed)
    X.join(y).to_csv(path, index=False)


@pytest.fixture(scope="module")
def compared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("compared")
    write_table(folder / "table.csv", seed=0)
    assert status("compare", folder / "table.csv", "--out", folder / "results", *QUICK) == 0
    return folder


@pytest.fixture(autouse=True)
def here(compared, tmp_path, monkeypatch):
    shutil.copytree(compared, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def everything():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize("name", ["runs.csv", "report.html", "model.npz", "studies.db"])
def test_compare_does_no_work_in_a_folder_where_a_name_is_taken(name, capsys):
    if name == "studies.db":
        with closing(sqlite3.connect(name)) as database:
            database.execute("CREATE TABLE patients (name)")
    elif name == "model.npz":
        np.savez(name, weights=np.ones(3))
    else:
        Path(name).write_text("<!DOCTYPE html>model,objective\n")
    before = everything()
    assert status("compare", "table.csv", "--out", ".", *QUICK) == 2
    assert f"{name} exists and is not a" in capsys.readouterr().err
    assert everything() == before


@pytest.mark.parametrize(
    "line",
    [
        "fit table.csv --out results/studies.db",
        "fit table.csv --out results/runs.csv",
        "fit table.csv --out new.db --storage new.db",
        "report results --out table.csv",
        "report results --out results/model.npz",
        "compare table.csv --out new --storage new/runs.csv",
    ],
)
def test_an_output_of_another_kind_is_kept(line):
    before = everything()
    assert status(*line.split()) == 2
    assert everything() == before


def test_a_table_of_runs_that_the_user_added_a_column_to_is_kept():
    runs = Path("results/runs.csv")
    runs.write_bytes(runs.read_bytes().replace(b"method\n", b"method,remark\n", 1))
    assert status("compare", "table.csv", *QUICK) == 2


def test_methods_keep_other_files_too():
    result, before = hpsearch.load_comparison("results/studies.db"), everything()
    Path("link").symlink_to("table.csv")
    for write, path in [(result.model.save, "link"), (result.report, "results/runs.csv")]:
        with pytest.raises(InputError, match="not overwritten"):
            write(path)
    assert before.items() <= everything().items()


@pytest.mark.parametrize(
    "line", [["compare", "table.csv", *QUICK], ["fit", "table.csv", "--out", "results/model.npz"]]
)
def test_earlier_outputs_are_replaced_and_those_of_another_table_named(line, capsys):
    assert status(*line) == 0
    assert "another table" not in capsys.readouterr().err
    write_table("table.csv", seed=1)
    assert status(*line) == 0
    assert "results/model.npz came from another table" in capsys.readouterr().err
    assert hpsearch.load("results/model.npz").training_data()[1][0] == pytest.approx(
        hpsearch.read_table("table.csv").iloc[0, -1]
    )


def test_outputs_of_the_first_release_are_recognised():
    assert outputs.MODEL.recognises(Path(__file__).parent / "models/samples/format_1.npz")
    Path("old.csv").write_bytes(Path("results/runs.csv").read_bytes().removeprefix(b"\xef\xbb\xbf"))
    assert outputs.RUNS.recognises(Path("old.csv"))


def test_excel_can_tell_that_the_runs_are_utf8():
    assert Path("results/runs.csv").read_bytes().startswith(b"\xef\xbb\xbfmodel,")


@pytest.mark.parametrize(
    ("fault", "raised"), [(OSError(28, "No space"), InputError), (KeyboardInterrupt, KeyboardInterrupt)]
)
def test_a_failed_write_leaves_the_earlier_file_and_nothing_else(fault, raised):
    before = everything()
    with pytest.raises(raised), outputs.REPORT.writing("results/report.html") as file:
        file.write(b"half")
        raise fault
    assert everything() == before


def test_an_empty_file_may_be_written_over():
    Path("fresh").touch()
    hpsearch.load("results/model.npz").save("fresh")
    assert hpsearch.load("fresh").target_name_ == "yield"


def test_a_picture_replaces_only_one_of_ours():
    figure = new_figure()
    figure.savefig("theirs.png")
    save_png(figure, "ours.png")
    save_png(figure, "ours.png", dpi=50)
    with pytest.raises(InputError, match="not a picture from hpsearch"):
        save_png(figure, "theirs.png")
