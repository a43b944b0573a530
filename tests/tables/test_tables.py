import gzip
import os
import threading
import zipfile
from datetime import time, timedelta

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hpsearch import InputError, read_table

NAN = pytest.approx(np.nan, nan_ok=True)


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ("'T_{a;in} [C]','T_{b;in}',y\n1,2,3\n", {}, {"T_{a;in} [C]": [1], "T_{b;in}": [2], "y": [3]}),
        ("a;b;;\r\n2,6;-200;;\r\n2;-200,0;;\r\n;;;\r\n", {"missing": -200}, {"a": [2.6, 2], "b": [NAN, NAN]}),
        (
            "3,?,audi\n1,164,bmw\n",
            {},
            {"column_1": [3, 1], "column_2": [NAN, 164], "column_3": ["audi", "bmw"]},
        ),
        ("1,5 2,5\n3,5 4\n", {}, {"column_1": [1.5, 3.5], "column_2": [2.5, 4]}),
        ("x\n1,5\n2,25\n", {}, {"x": [1.5, 2.25]}),
        ("flow rate\n1.5\n2\n", {}, {"flow rate": [1.5, 2]}),
        ("metal\nsteel\nbrass\n", {}, {"metal": ["steel", "brass"]}),
        ("name\ty\nBatch A\t2.5\nBatch B\t3\n", {}, {"name": ["Batch A", "Batch B"], "y": [2.5, 3]}),
        ("# x y\n1 2\n3 4\n", {}, {"x": [1, 3], "y": [2, 4]}),
        ("#,x\n#1,2\n#2,4\n", {}, {"#": ["#1", "#2"], "x": [2, 4]}),
        ("Site:,north\nx,y\n1,2\n3,4\n", {}, {"x": [1, 3], "y": [2, 4]}),
        ("id,x\nS1,\nS2,1\n", {}, {"id": ["S1", "S2"], "x": [NAN, 1]}),
        ("x,y\nNA,NA\n1,2\n", {}, {"x": [NAN, 1], "y": [NAN, 2]}),
        ("m,k,T\n1,2,3\n", {}, {"m": [1], "k": [2], "T": [3]}),
        ("Rig,two,May\n\nm,g,h\n1,2,3\n", {}, {"m": [1], "g": [2], "h": [3]}),
        ("x,y\n1,2\n3,4\n", {"names": "p,q"}, {"p": [1, 3], "q": [2, 4]}),
        ("In,,Out,\nT,p,T,p\n1,2,3,4\n", {}, {"T In": [1], "p In": [2], "T Out": [3], "p Out": [4]}),
        ("0,1,2\n5,3,8\n2,2,1\n", {}, {"0": [5, 2], "1": [3, 2], "2": [8, 1]}),
        ("x,y,note\n1,2\n3,4,odd\n", {}, {"x": [1, 3], "y": [2, 4], "note": [NAN, "odd"]}),
        ('x,note\n1,"two\nlines"\n2,b\n', {}, {"x": [1, 2], "note": ["two\nlines", "b"]}),
        ("x,y\n1,2\n9,oops\n3,4\n", {"skip": "3"}, {"x": [1, 3], "y": [2, 4]}),
        ("x,y\n1,broken\n3,4\n", {"missing": "broken"}, {"x": [1, 3], "y": [NAN, 4]}),
        ("x,y\n1.234,2.345\n", {}, {"x": [1.234], "y": [2.345]}),
        ("x;y\n1.234;2\n", {"decimal": ","}, {"x": [1234], "y": [2]}),
        ("x;y\n1.234;2,5\n", {}, {"x": [1234], "y": [2.5]}),
        ("x;y\n1,234;2,5\n", {}, {"x": [1.234], "y": [2.5]}),
        ("x;y\n1,5;1\n2.5;2\n", {}, {"x": [1.5, 2.5], "y": [1, 2]}),
        ("x,y\n7%,$5\n12.5 %,-$6.50\n", {}, {"x": [0.07, 0.125], "y": [5, -6.5]}),
        ("x,y\n12 mm,1.5D+02\n3 mm,1D-01\n", {}, {"x": [12, 3], "y": [150, 0.1]}),
        ("t,y\n18.00.00,1\n06.30.00,2\n", {}, {"t": [18, 6.5], "y": [1, 2]}),
        ("lot,y\n2024_01,1\n2024_02,2\n", {}, {"lot": ["2024_01", "2024_02"], "y": [1, 2]}),
        ("lot,y\n007,1\nNA,2\n", {"text": "LOT"}, {"lot": ["007", "NA"], "y": [1, 2]}),
        ("e,y\nNa,1\nNd,2\nK,3\n", {}, {"e": ["Na", "Nd", "K"], "y": [1, 2, 3]}),
        ("d,y\n4wd,1\nfwd,2\nrwd,3\n", {}, {"d": ["4wd", "fwd", "rwd"], "y": [1, 2, 3]}),
        ("p,y\na,1\nb,5\nc,2\nmax,9\n", {}, {"p": ["a", "b", "c", "max"], "y": [1, 5, 2, 9]}),
        ("d,y\n01/02/2024,1\n", {"dates": "mdy"}, {"d": [pd.Timestamp("2024-01-02")], "y": [1]}),
        ("d,y\n1958-03,1\n", {}, {"d": [pd.Timestamp("1958-03-01")], "y": [1]}),
        ("d,y\n01/02/2024,1\n", {"columns": "y"}, {"y": [1]}),
    ],
)
def test_reads(saved, content, options, expected):
    assert read_table(saved(content), **options).to_dict("list") == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b\n1,2,3\n4,5,6\n", "header on line 1 has 2 names.* line 2 .*3 fields.*--names"),
        ("flow rate y\n1 2\n3 4\n", "3 names.*2 fields"),
        ("a,b\n1,2\n1,5,2\n3,4\n", "Line 3 has 3 fields.* has 2.*--skip 3"),
        ("a,b,c\n1,2,3\n4,5\n6,7,8\n", "Line 3 has 2 fields"),
        ("a,b\n1,2\n3,4\n5,6\n\nc,d\n7,8\n", "Line 6 .*second table.*--skip 6-"),
        ('a,b\n1,"x\n2,y\n3,z\n', "Line 2 opens a quote"),
        ("a,b,c\n1,2,3\nno,run,today\n4,5,6\n7,8,9\n1,2,4\n", "Line 3 .*--skip 3"),
        ("a,a\n1,2\n", "More than one column is called 'a'"),
        ("a,b\n1,2\n3,<0.1\n5,6\n", "Line 3 has '<0.1' in the column 'b'.*--missing '<0.1'.*--text b"),
        ("a,b\n1,broken\n3,4\n5,6\n", "Line 2 has 'broken'"),
        ("a,b\n1,12 mm\n3,14 mm\n5,1.6 cm\n", "Line 4 has '1.6 cm'.*numbers in mm"),
        ("a,b\n1,5%\n3,6%\n5,7\n", "Line 4 has '7'.*numbers in %"),
        ("a;b\n1.234;2\n", "Line 2 has '1.234'.*--decimal . for 1.234 or --decimal , for 1234"),
        ('a,b\n"1,234",2\n', "--decimal"),
        ('a,b\n"1,234",2\n1.5,3\n2.25,4\n', "--decimal"),
        ("a\tb\n1.234\t2\n950\t3\n", "--decimal"),
        ("d,y\n01/02/2024,1\n", "--dates dmy for 1 February 2024 or --dates mdy for 2 January 2024"),
        ("d,y\n2024-02-28,1\n2024-02-30,2\n2024-03-01,3\n", "Line 3 .*should hold dates"),
        ("5,x,7,1\n1,2,3,9\n4,5,6,2\n7,8,9,4\n", "--header 1.*--header 0"),
        ("a,b\n", "no rows"),
        ("", "empty"),
        ("<html><table></table></html>", "Save it as CSV"),
        (gzip.compress(b"a,b\n1,2\n", mtime=0), "uncompressed"),
        (b"PK\x03\x04 and no more", "damaged"),
    ],
)
def test_refuses_naming_the_file_and_the_cause(saved, content, message):
    with pytest.raises(InputError, match=f"table.csv: .*{message}"):
        read_table(saved(content))


@pytest.mark.parametrize(
    "options",
    [
        {"decimal": ";"},
        {"dates": "dym"},
        {"header": 7},
        {"header": -1},
        {"skip": "two"},
        {"separator": "ab"},
        {"encoding": "klingon"},
        {"encoding": "ascii"},
        {"sheet": 1},
        {"names": "a"},
        {"text": "c"},
    ],
)
def test_bad_options_are_refused(saved, options):
    with pytest.raises(InputError):
        read_table(saved("a,é\n1,2\n"), **options)


def test_a_short_header_can_be_replaced_or_dropped(saved):
    path = saved("a,b\n1,2,3\n4,5,6\n")
    assert read_table(path, names="p,q,r")["r"].tolist() == [3, 6]
    assert read_table(path, header=0)["column_3"].tolist() == [3, 6]


def test_wavelengths_are_a_header(saved):
    table = read_table(saved("850,852,854,856,fat\n1.5,1.7,1.2,1.1,20\n2.5,2.1,2.2,2.9,30\n"))
    assert (list(table), len(table)) == (["850", "852", "854", "856", "fat"], 2)


def test_another_encoding_can_be_named(saved):
    assert list(read_table(saved("вес,y\n1,2\n", encoding="cp1251"), encoding="cp1251")) == ["вес", "y"]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_an_accent_far_down_a_long_file_is_read(saved, encoding):
    path = saved("x,name\n" + f"1,{'a' * 500}\n" * 2500 + "2,Größe\n", encoding=encoding)
    assert read_table(path)["name"].iloc[-1] == "Größe"


def test_a_column_is_judged_as_a_whole(saved):
    table = read_table(saved("d,y\n" + "01/02/2024,1\n" * 500 + "13/02/2024,2\n"))
    assert table["d"].iloc[0] == pd.Timestamp("2024-02-01")


def test_notes_say_what_was_skipped(saved):
    notes = read_table(saved("Trial\nx,y\nmm,kg\n1,2\n3,4\nTotal,6\n")).attrs["notes"]
    assert [note.split()[2].rstrip(":") for note in notes] == ["1", "3", "6"]


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_loses_no_rows(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_text, args=["x,y\n" + "1,2\n" * 5000]).start()
    assert len(read_table(pipe)) == 5000


@pytest.fixture
def book(tmp_path):
    book = openpyxl.Workbook()
    for row in [["x", "at", "took"], [1.234, time(6, 30), timedelta(hours=30)], [2.5, time(7), timedelta(0)]]:
        book.active.append(row)
    for row in [["q", "r"], [1, 2]]:
        (book["Second"] if "Second" in book else book.create_sheet("Second")).append(row)
    book.save(tmp_path / "book.xlsx")
    return book, tmp_path / "book.xlsx"


def test_sheets_are_named_and_chosen(book):
    _, path = book
    table = read_table(path, decimal=",")
    assert table.to_dict("list") == {"x": [1.234, 2.5], "at": [6.5, 7], "took": [30, 0]}
    assert "not 'Second'. Choose with --sheet" in table.attrs["notes"][0]
    assert list(read_table(path, sheet="second")) == list(read_table(path, sheet=2)) == ["q", "r"]
    with pytest.raises(InputError, match=r"Unknown sheet 'Third'.*'Second'"):
        read_table(path, sheet="Third")


def test_an_opendocument_sheet(tmp_path):
    def row(*numbers):
        cells = (f'<table:table-cell office:value-type="float" office:value="{n}"/>' for n in numbers)
        return f"<table:table-row>{''.join(cells)}</table:table-row>"

    with zipfile.ZipFile(tmp_path / "book.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        book.writestr("content.xml", f'<table:table table:name="S">{row(1.5, 2)}{row(3, 4)}</table:table>')
    assert read_table(tmp_path / "book.ods").to_numpy().tolist() == [[1.5, 2], [3, 4]]


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.tuples(*[st.floats(allow_nan=False)] * 2), min_size=1, max_size=6),
    st.sampled_from([",", "\t", " "]),
)
def test_every_float_comes_back_exactly(tmp_path_factory, rows, separator):
    path = tmp_path_factory.getbasetemp() / "floats.txt"
    table = pd.DataFrame(rows, columns=["x", "y"])
    table.to_csv(path, sep=separator, index=False)
    np.testing.assert_array_equal(read_table(path).to_numpy(float), table.to_numpy())


@settings(max_examples=400, derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.sampled_from([*',,,;\t "\n\n\n#-.:', "1", "25", "x", "mm", "1/2/2024", "NA"]), max_size=30)
)
def test_any_text_gives_a_table_or_a_message(tmp_path_factory, pieces):
    path = tmp_path_factory.getbasetemp() / "any.txt"
    path.write_text("".join(pieces))
    try:
        assert len(read_table(path)) >= 1
    except InputError as error:
        assert str(error).startswith(str(path))
