import io
import zipfile

import openpyxl
import pytest
import xlwt


@pytest.fixture
def saved(tmp_path):
    """Write text or bytes to a file, exactly as given."""

    def saved(content, name="table.csv", encoding="utf-8"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return saved


@pytest.fixture(params=["csv", "xlsx", "xls", "ods"])
def sheet(request, saved):
    """Save rows of cells in each format, as a spreadsheet does. None is blank, and "#N/A" an error."""
    write = {"csv": _csv, "xlsx": _xlsx, "xls": _xls, "ods": _ods}[request.param]
    return lambda rows: saved(write(rows), f"table.{request.param}")


@pytest.fixture
def ods():
    return _ods


def _is_error(cell):
    return cell in ("#N/A", "#DIV/0!", "#VALUE!", "#REF!")


def _csv(rows):
    width = max(map(len, rows))
    padded = ([*row, *[None] * (width - len(row))] for row in rows)
    return "".join(";".join("" if cell is None else str(cell) for cell in row) + "\n" for row in padded)


def _xlsx(rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(stream := io.BytesIO())
    return stream.getvalue()


def _xls(rows):
    book = xlwt.Workbook()
    page = book.add_sheet("Sheet1")
    for i, row in enumerate(rows):
        for j, cell in enumerate(row):
            if _is_error(cell):
                page.row(i).set_cell_error(j, cell.replace("#N/A", "#N/A!"))
            elif cell is not None:
                page.write(i, j, cell)
    book.save(stream := io.BytesIO())
    return stream.getvalue()


def _ods(rows, more=""):
    def as_xml(cell):
        if cell is None:
            return "<table:table-cell/>"
        if _is_error(cell):
            kind = 'table:formula="of:=1/0" office:value-type="float" office:value="0"'
        elif isinstance(cell, str):
            kind = 'office:value-type="string"'
        else:
            kind = f'office:value-type="float" office:value="{cell}"'
        return f"<table:table-cell {kind}><text:p>{cell}</text:p></table:table-cell>"

    xml = "".join(f"<table:table-row>{''.join(map(as_xml, row or [None]))}</table:table-row>" for row in rows)
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        book.writestr("content.xml", f'<table:table table:name="S">{xml}{more}</table:table>')
    return stream.getvalue()
