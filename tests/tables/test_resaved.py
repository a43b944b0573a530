"""One table, saved in each of the ordinary ways, is the same table and gives the same model."""

import csv
import io

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xlwt

from hpsearch import GPRegressor, check_data, read_table

rng = np.random.default_rng(0)
CLEAN = pd.DataFrame(
    {
        "day": pd.date_range("2024-03-05", periods=16, freq="3D"),
        "T (°C)": rng.normal(0, 20, 16).round(2),
        "load": rng.integers(500, 50_000, 16),
        "alloy": np.repeat(["Stahl", "Alu Ø", "brass", "None"], 4),
        "gap µm": rng.uniform(1, 9, 16).round(3),
    }
)
CLEAN["wear"] = (CLEAN["T (°C)"] ** 2 + CLEAN["load"] / 20 + rng.normal(0, 30, 16)).round(1)
CLEAN.loc[5, "gap µm"] = np.nan
HEADER = list(CLEAN)
UNITS = ["", "°C", "N", "-", "µm", "mg"]


def rows(date="%Y-%m-%d", number=str, gap=""):
    def spell(value):
        if isinstance(value, pd.Timestamp):
            return value.strftime(date)
        return value if isinstance(value, str) else gap if pd.isna(value) else number(value)

    return [[spell(value) for value in row] for row in CLEAN.itertuples(index=False)]


def text(lines, **dialect):
    stream = io.StringIO()
    csv.writer(stream, **{"lineterminator": "\n", **dialect}).writerows(lines)
    return stream.getvalue()


def german(value):
    return f"{value:,}".translate(str.maketrans(".,", ",."))


def aligned(lines):
    return "".join("".join(f"{cell:>14}" for cell in line) + "\n" for line in lines)


PLAIN = [HEADER, *rows()]
TOTAL = ["", "", str(CLEAN["load"].sum()), "Total", "", f"{CLEAN['wear'].sum():.1f}"]
AS_TEXT = {
    "comma": text(PLAIN),
    "tab": text(PLAIN, delimiter="\t"),
    "semicolon": text(PLAIN, delimiter=";"),
    "bar": text(PLAIN, delimiter="|"),
    "spaces": text([HEADER, *rows(gap="NA")], delimiter=" "),
    "aligned": aligned([HEADER, *rows(gap="NA")]),
    "spaces around commas": "\n".join(" , ".join(line) for line in PLAIN),
    "markdown": "\n".join(f"| {' | '.join(line)} |" for line in [HEADER, ["---"] * 6, *rows()]),
    "all quoted": text(PLAIN, quoting=csv.QUOTE_ALL),
    "windows line ends": text(PLAIN, lineterminator="\r\n"),
    "old mac line ends": text(PLAIN, lineterminator="\r"),
    "doubled line ends": text(PLAIN, lineterminator="\r\r\n"),
    "byte-order mark": text(PLAIN).encode("utf-8-sig"),
    "utf-16": text(PLAIN, delimiter="\t").encode("utf-16"),
    "windows-1252": text(PLAIN).encode("cp1252"),
    "declared separator": "sep=;\n" + text(PLAIN, delimiter=";"),
    "german": text([HEADER, *rows("%d.%m.%Y", german)], delimiter=";"),
    "quoted decimal commas": text([HEADER, *rows(number=german)]),
    "thousands": text([HEADER, *rows(number="{:,}".format)]),
    "thin spaces": text([HEADER, *rows(number=lambda v: f"{v:_}".replace("_", "\u202f"))]),
    "exponents": text([HEADER, *rows(number="{:.6E}".format)]),
    "true minus": text([HEADER, *rows(number=lambda v: str(v).replace("-", "\u2212"))]),
    "brackets": text([HEADER, *rows(number=lambda v: f"({-v})" if v < 0 else str(v))]),
    "day first": text([HEADER, *rows("%d/%m/%Y")]),
    "month first": text([HEADER, *rows("%m/%d/%y")]),
    "month names": text([HEADER, *rows("%B %d, %Y")]),
    "short month names": text([HEADER, *rows("%d-%b-%y")]),
    "with zone": text([HEADER, *rows("%Y-%m-%dT02:00:00+02:00")]),
    "midnight": text([HEADER, *rows("%m/%d/%Y 12:00 AM")]),
    **{f"gap {gap}": text([HEADER, *rows(gap=gap)]) for gap in ["?", "n/a", "#DIV/0!", "-", "NULL", "n.d."]},
    "title": text([["Wear tests, rig 2"], [], *PLAIN]),
    "padded title": text([["Wear tests", *[""] * 5], ["Operator:", "AB", *[""] * 4], *PLAIN]),
    "title block": text([["Report"], ["Samples", "16"], ["Date", "2024-05-01"], [], *PLAIN]),
    "comments": "# made by rig 2\n# a, b\n" + text(PLAIN[:5]) + "# paused\n" + text(PLAIN[5:]),
    "commented header": "# " + text(PLAIN),
    "units": text([HEADER, UNITS, *rows()]),
    "title and units": text([["Wear"], HEADER, [f"[{unit}]" for unit in UNITS], [], *rows()]),
    "descriptions": text([HEADER, ["when", "how hot", "force", "metal", "play", "loss"], *rows()]),
    "group names": text([["", "Settings", "", "", "", "Result"], *PLAIN]),
    "blank rows and columns": text([[""] * 9] + [["", *r[:2], "", *r[2:], ""] for r in PLAIN] + [[""] * 9]),
    "repeated header": text([*PLAIN[:9], HEADER, *PLAIN[9:]]),
    "footnote": text([*PLAIN, [], ["Source: our lab", " March"]]),
    "total under the dates": text([*PLAIN, ["Total", *TOTAL[1:3], "", *TOTAL[4:]]]),
    "total under the words": text([*PLAIN, TOTAL]),
    "unlabelled total": text([*PLAIN, [*TOTAL[:3], "", *TOTAL[4:]]]),
}
CELLS = CLEAN.astype(object).where(CLEAN.notna(), None).to_numpy().tolist()


def workbook(lines, merges=(), cover=None):
    book = openpyxl.Workbook()
    for line in lines:
        book.active.append(line)
    for cells in merges:
        book.active.merge_cells(cells)
    if cover:
        book.create_sheet("About", 0).append(cover)
    book.save(stream := io.BytesIO())
    return stream.getvalue()


def old_workbook():
    book = xlwt.Workbook()
    sheet = book.add_sheet("Sheet1")
    for i, line in enumerate([HEADER, *CELLS]):
        for j, cell in enumerate(line):
            sheet.write(i, j, cell, xlwt.easyxf(num_format_str="General" if j else "DD/MM/YY"))
    book.save(stream := io.BytesIO())
    return stream.getvalue()


AS_WORKBOOK = {
    "xlsx": workbook([HEADER, *CELLS]),
    "xls": old_workbook(),
    "cover sheet": workbook([HEADER, *CELLS], cover=["Version", 2]),
    "numbers as text": workbook([HEADER, *rows(number=german)]),
    "merged title and units": workbook([["Wear tests"], HEADER, UNITS, *CELLS], ["A1:F1"]),
    "merged groups": workbook(
        [["day", "Settings", *[None] * 3, "wear"], HEADER, *CELLS], ["A1:A2", "B1:E1", "F1:F2"]
    ),
    "merged values": workbook([HEADER, *CELLS], ["D2:D5", "D6:D9", "D10:D13", "D14:D17"]),
}
SAVED = AS_TEXT | AS_WORKBOOK


def predictions(table):
    check = check_data(table, "WEAR")
    return GPRegressor(sampler=None).fit(check.X, check.y).predict(CLEAN.dropna())


@pytest.mark.parametrize("way", SAVED)
def test_same_table_and_same_model(way, saved):
    table = read_table(saved(SAVED[way], "table.xls"))
    pd.testing.assert_frame_equal(table, CLEAN, check_dtype=False, check_exact=True)
    np.testing.assert_array_equal(predictions(table), predictions(CLEAN))


def test_without_a_header_the_first_row_is_kept(saved):
    table = read_table(saved(text(rows())), names=HEADER)
    pd.testing.assert_frame_equal(table, CLEAN, check_dtype=False)


def test_merged_cells_saved_as_text_are_pointed_out_and_can_be_filled(saved):
    path = saved(text([HEADER] + [[*r[:3], "" if i % 4 else r[3], *r[4:]] for i, r in enumerate(rows())]))
    assert "merged cells left the blanks, pass --fill-down alloy" in str(check_data(read_table(path)))
    pd.testing.assert_frame_equal(read_table(path, fill_down="alloy"), CLEAN, check_dtype=False)
