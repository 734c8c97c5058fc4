"""Delta tables that deltalake writes, and workbooks that openpyxl and XlsxWriter do."""

from datetime import UTC, date, datetime, time, timedelta

import openpyxl
import pyarrow as pa
import pytest
import xlsxwriter
from deltalake import DeltaTable, write_deltalake
from harness import build, cat, recordmill

PLACES = ["a b", "50%/x=y", None, "é"]
FEATURES = {"id": "int64", "place": {"dtype": "string", "optional": True}, "day": {"type": "timestamp", "unit": "days"}}


def add_rows(table, first, count=8, **options):
    ids = range(first, first + count)
    columns = {"id": ids, "place": [PLACES[i % 4] for i in ids], "day": [date(1970, 1, 1 + i % 2) for i in ids]}
    write_deltalake(table, pa.table(columns), mode="append", partition_by=["place", "day"], **options)


def rows_of(table):
    rows = DeltaTable(table).to_pyarrow_table(engine="datafusion").to_pylist()
    return sorted((row["id"], row["place"], row["day"].day - 1) for row in rows)


def built_rows(mill, *flags):
    rows = cat(mill.build_spec(*flags, input={"paths": "table"}, features=FEATURES).folder)
    return sorted((row["id"], row.get("place"), row["day"]) for row in rows)


def test_a_table_is_read_by_its_checkpoint_and_its_log(mill):
    table = mill.folder / "table"
    add_rows(table, 0)
    DeltaTable(table).delete("id = 3")
    DeltaTable(table).create_checkpoint()
    for commit in sorted(table.glob("_delta_log/*.json"))[:-1]:
        commit.unlink()
    add_rows(table, 8)
    DeltaTable(table).update({"id": "100"}, predicate="id = 1")
    assert built_rows(mill) == rows_of(table)
    assert "place" in recordmill("infer", table)


def test_appends_around_compactions_add_each_row_once(mill):
    table = mill.folder / "table"
    for turn in range(4):
        add_rows(table, 16 * turn)
        if turn % 2:
            assert built_rows(mill, "--append") == rows_of(table)
        add_rows(table, 16 * turn + 8)
        assert DeltaTable(table).optimize.compact()["numFilesRemoved"] > 0
        assert built_rows(mill, "--append") == rows_of(table)
        DeltaTable(table).vacuum(retention_hours=0, dry_run=False, enforce_retention_duration=False)
    DeltaTable(table).delete("id < 5")
    with pytest.raises(AssertionError, match="--sync"):
        built_rows(mill, "--append")
    assert built_rows(mill, "--sync") == rows_of(table)


def test_infer_takes_the_types_of_partition_columns_from_the_table(mill):
    columns = {
        "id": [1, 2],
        "release": ["1.10", "1.1"],
        "day": [date(1970, 1, 2)] * 2,
        "at": [datetime(1970, 1, 1, 1)] * 2,
    }
    write_deltalake(mill.folder / "table", pa.table(columns), partition_by=["release", "day", "at"])
    spec = mill.folder / "spec.yaml"
    spec.write_text(recordmill("infer", mill.folder / "table"))
    rows = cat(build(spec, mill.folder / "out").folder)
    assert {(row["release"], row["day"], row["at"]) for row in rows} == {
        (r, 1, 3600_000_000) for r in columns["release"]
    }


def test_a_feature_that_is_not_read_is_named(mill):
    add_rows(mill.folder / "table", 0, configuration={"delta.columnMapping.mode": "name"})
    with pytest.raises(AssertionError, match="columnMapping"):
        built_rows(mill)


MOMENT = datetime(2024, 2, 29, 23, 59, 59, 250_000)
CELLS = {
    "at": (MOMENT, "dd/mm/yy", {"type": "timestamp", "unit": "ms"}, int(MOMENT.replace(tzinfo=UTC).timestamp() * 1000)),
    "day": (date(1950, 3, 1), '[$-F800]dddd", "mmmm', "string", "1950-03-01"),
    "month": (date(2020, 5, 1), "mmm", "string", "2020-05-01"),
    "clock": (time(7, 5), "h:mm AM/PM", "string", "07:05:00"),
    "taken": (timedelta(hours=30), "[h]:mm", "string", "30:00:00"),
    "moment": (datetime(2026, 1, 31, 12), "hh:mm", "string", "2026-01-31 12:00:00"),
    "vast": (1e18, "General", "string", "1000000000000000000"),
    "share": (0.125, "0%", "float32", 0.125),
    "price": (-1234.5, '[Red]#,##0" dollars";\\(0\\)', "float32", -1234.5),
    "large": (123456789012345, "0.00E+00", "int64", 123456789012345),
    "code": ("01-02-03", "@", "string", "01-02-03"),
    "paid": (True, "General", "bool", True),
}


def with_openpyxl(path, is_1904):
    book = openpyxl.Workbook()
    if is_1904:
        book.epoch = openpyxl.utils.datetime.CALENDAR_MAC_1904
    for column, (name, (value, shown, *_)) in enumerate(CELLS.items(), 2):
        book.active.cell(3, column, name)
        book.active.cell(5, column, value).number_format = shown
    book.active["A1"] = "A title"
    book.save(path)


def with_xlsxwriter(path, is_1904):
    with xlsxwriter.Workbook(path, {"date_1904": is_1904}) as book:
        sheet = book.add_worksheet()
        for column, (name, (value, shown, *_)) in enumerate(CELLS.items()):
            sheet.write(0, column, name)
            sheet.write(1, column, value, book.add_format({"num_format": shown}))


@pytest.mark.parametrize("is_1904", [False, True])
@pytest.mark.parametrize("write", [with_openpyxl, with_xlsxwriter])
def test_a_cell_gives_its_value_and_not_its_display(mill, write, is_1904):
    write(mill.folder / "a.xlsx", is_1904)
    spec = mill.write_spec({name: cell[2] for name, cell in CELLS.items()}, "a.xlsx")
    assert cat(build(spec, mill.folder / "out").folder) == [{name: cell[3] for name, cell in CELLS.items()}]


def test_a_decimal_comma_is_for_cells_of_text_and_an_error_is_no_value(mill):
    book = openpyxl.Workbook()
    for row in ["a", "b"], [1.234, "x"], ["1.000,5", "#N/A"]:
        book.active.append(row)
    book.save(mill.folder / "a.xlsx")
    features, given = {"a": "float32", "b": {"dtype": "string", "default": ""}}, {"paths": "a.xlsx", "decimal": ","}
    with pytest.raises(AssertionError, match='row 3: the cell B3 holds the error "#N/A"'):
        mill.build_spec(input=given, features=features)
    built = mill.build_spec(input=given | {"null_values": ["#N/A"]}, features=features)
    assert cat(built.folder) == [{"a": 1.234, "b": "x"}, {"a": 1000.5, "b": ""}]


def test_a_formula_that_was_never_calculated_is_no_missing_value(mill):
    book = openpyxl.Workbook()
    for row in ["a", "b"], [1, None], [2, "=A3*2"]:
        book.active.append(row)
    book.save(mill.folder / "a.xlsx")
    with pytest.raises(AssertionError, match="row 3: the formula in B3 has never been calculated"):
        build(mill.write_spec({"a": "int64", "b": {"dtype": "int64", "optional": True}}, "a.xlsx"), mill.folder / "out")
