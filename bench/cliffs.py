"""Varies one thing at a time, to show any input that is much slower than its neighbours."""

import argparse
import base64
import csv
import datetime
import gzip
import io
import json
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import fastavro
import pyarrow as pa
import pyarrow.parquet as pq
from harness import Table, add_selection, build, scratch, shard_files
from inputs import MB, SEED, write_spec

COLUMNS = [f"column{k}" for k in range(8)]
DISTINCT_VALUES = 100_000
Rows = list[dict[str, Any]]
r = random.Random(SEED)


def write_jsonl(path: Path, rows: Rows, times: int, reorder: bool = False, **dumping: Any) -> None:
    rows = [dict(r.sample(list(row.items()), len(row))) for row in rows] if reorder else rows
    path.write_text("".join(json.dumps(row, default=plain, **dumping) + "\n" for row in rows) * times)


def write_csv(path: Path, rows: Rows, times: int, null: str = "", **dialect: Any) -> None:
    def cell(value: Any) -> Any:
        return null if value is None else json.dumps(value) if isinstance(value, list | dict) else plain(value)

    text = io.StringIO()
    settings: dict[str, Any] = {"lineterminator": "\n"} | dialect
    csv.writer(text, **settings).writerows(map(cell, row.values()) for row in rows)
    path.write_text(dialect.get("delimiter", ",").join(COLUMNS) + "\n" + text.getvalue() * times, newline="")


def write_parquet(path: Path, rows: Rows, times: int, **writing: Any) -> None:
    pq.write_table(pa.concat_tables([pa.Table.from_pylist(rows)] * times), path, row_group_size=len(rows), **writing)


def write_avro(path: Path, rows: Rows, times: int, codec: str = "null") -> None:
    schema = {"type": "record", "name": "row", "fields": [{"name": name, "type": "long"} for name in COLUMNS]}
    out, marker = io.BytesIO(), r.randbytes(16)
    fastavro.writer(out, schema, rows, codec=codec, sync_marker=marker)
    head, _, blocks = out.getvalue().partition(marker)
    path.write_bytes(head + marker + blocks * times)


def write_packed(path: Path, rows: Rows, times: int, pack: Callable[[bytes], bytes]) -> None:
    write_jsonl(path, rows, 1)
    path.write_bytes(pack(path.read_bytes()) * times)


def write_array(path: Path, rows: Rows, times: int, **dumping: Any) -> None:
    path.write_text("[" + ",".join([json.dumps(rows, **dumping)[1:-1]] * times) + "]")


def write_tfrecord(path: Path, rows: Rows, times: int) -> None:
    write_jsonl(path.with_name("seed.jsonl"), rows, 1)
    build(write_spec(path.with_name("seed.yaml"), "seed.jsonl", dict.fromkeys(COLUMNS, "int64")), path.parent / "seed")
    path.write_bytes(shard_files(path.parent / "seed")[0].read_bytes() * times)


def plain(value: Any) -> Any:
    return base64.b64encode(value).decode() if isinstance(value, bytes) else str(value) if is_time(value) else value


def is_time(value: Any) -> bool:
    return isinstance(value, datetime.datetime)


USUAL_FILES = {"jsonl": write_jsonl, "csv": write_csv, "parquet": write_parquet}


@dataclass
class Case:
    feature: dict[str, Any]
    value: Callable[[], Any]
    # size is how many values each field holds.
    size: int = 1
    files: dict[str, Any] = field(default_factory=lambda: USUAL_FILES)


def small() -> int:
    return r.randrange(100)


def word(letters: str = "abcdefgh") -> str:
    return "".join(r.choices(letters, k=r.randint(4, 12)))


def gaps(value: Callable[[], Any]) -> Callable[[], Any]:
    return lambda: value() if r.random() < 0.7 else None


def moment() -> datetime.datetime:
    return datetime.datetime(2020, 1, 1) + datetime.timedelta(seconds=r.randrange(10**8))


def many(value: Callable[[], Any], count: int) -> Callable[[], Any]:
    return lambda: [value() for _ in range(count)]


def only(**files: Any) -> Case:
    return Case(INT, small, files=files)


INT, FLOAT, STRING = {"dtype": "int64"}, {"dtype": "float32"}, {"dtype": "string"}
NAMES = [word() for _ in range(20)]
INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
CASES = {
    **{dtype: Case({"dtype": dtype}, small) for dtype in INTEGERS},
    "18 digits": Case(INT, lambda: r.randrange(-(10**18), 10**18)),
    "bool": Case({"dtype": "bool"}, lambda: r.random() < 0.5),
    **{d: Case({"dtype": d}, lambda: round(r.gauss(), 3)) for d in ("float16", "bfloat16", "float32", "float64")},
    "17 digits": Case(FLOAT, r.gauss),
    "exponents": Case(FLOAT, lambda: r.gauss() * 10.0 ** r.randint(-30, -5)),
    "string": Case(STRING, word),
    "escapes": Case(STRING, partial(word, 'abcdef"\n')),
    "non-ASCII": Case(
        STRING, partial(word, "abéü語я"), files=USUAL_FILES | {"raw.jsonl": partial(write_jsonl, ensure_ascii=False)}
    ),
    "bytes": Case({"dtype": "bytes", "parse": "base64"}, lambda: r.randbytes(8)),
    "class_label": Case({"type": "class_label", "names": NAMES}, lambda: r.choice(NAMES)),
    "timestamp": Case({"type": "timestamp", "unit": "s"}, moment),
    "layout": Case({"type": "timestamp", "unit": "s", "layout": "%d/%m/%Y"}, lambda: f"{moment():%d/%m/%Y}"),
    "json": Case({"type": "json"}, lambda: {"a": small()}),
    "optional": Case(INT | {"optional": True}, small),
    "nulls": Case(INT | {"optional": True}, gaps(small), files=USUAL_FILES | {"NA.csv": partial(write_csv, null="NA")}),
    "defaults": Case(INT | {"default": 7}, gaps(small)),
    "group": Case({"features": {"a": INT, "b": INT}}, lambda: {"a": small(), "b": small()}, 2),
    "list of 4 ints": Case(INT | {"sequence_rank": 1}, many(small, 4), 4),
    "list of 4 floats": Case(FLOAT | {"shape": [4]}, many(r.random, 4), 4),
    "list of 4 strings": Case(STRING | {"sequence_rank": 1}, many(word, 4), 4),
    "list of 4 groups": Case({"sequence_rank": 1, "features": {"a": INT}}, many(lambda: {"a": small()}, 4), 4),
    "bbox": Case({"type": "bbox"}, lambda: sorted(round(r.random(), 3) for _ in range(4)), 4),
    "ragged ints": Case(INT | {"sequence_rank": 2}, many(many(small, 8), 8), 64),
    "ragged floats": Case(FLOAT | {"sequence_rank": 2}, many(many(r.random, 8), 8), 64),
    "encoding bytes": Case(FLOAT | {"shape": [64], "encoding": "bytes"}, many(r.random, 64), 64),
    "encoding zlib": Case(FLOAT | {"shape": [64], "encoding": "zlib"}, many(r.random, 64), 64),
    "key order": only(jsonl=partial(write_jsonl, reorder=True)),
    "quoting": only(csv=partial(write_csv, quoting=csv.QUOTE_ALL)),
    "CRLF": only(csv=partial(write_csv, lineterminator="\r\n")),
    "formats": only(tsv=partial(write_csv, delimiter="\t"), json=write_array, avro=write_avro, tfrecord=write_tfrecord),
    "codecs": Case(
        INT,
        small,
        files={
            "jsonl.gz": partial(write_packed, pack=gzip.compress),
            "jsonl.zst": partial(write_packed, pack=partial(pa.compress, codec="zstd", asbytes=True)),
            **{
                f"{codec}.parquet": partial(write_parquet, compression=codec)
                for codec in ("none", "gzip", "zstd", "lz4", "brotli")
            },
            **{f"{codec}.avro": partial(write_avro, codec=codec) for codec in ("deflate", "bzip2")},
        },
    ),
}


def define(parser: argparse.ArgumentParser) -> None:
    add_selection(parser, "--cases", list(CASES))
    parser.add_argument("--values", type=int, default=3_000_000, help="in each input")
    parser.add_argument("--runs", type=int, default=3)


def run(options: argparse.Namespace, table: Table) -> None:
    def fastest(spec: Path) -> float:
        return min(build(spec, spec.parent / "out", "--threads=1").seconds for _ in range(options.runs))

    def measure(name: str, folder: Path) -> Iterator[dict[str, Any]]:
        case, times = CASES[name], options.values // DISTINCT_VALUES
        count = DISTINCT_VALUES // len(COLUMNS) // case.size
        rows = [{column: case.value() for column in COLUMNS} for _ in range(count)]
        for ending, write in case.files.items():
            path = folder / f"in.{ending}"
            write(path, rows, times)
            seconds = fastest(write_spec(folder / "spec.yaml", path.name, dict.fromkeys(COLUMNS, case.feature))) - start
            each = seconds * 1e9 / (count * len(COLUMNS) * case.size * times)
            yield {"case": name, "file": ending, "MB/s": path.stat().st_size / MB / seconds, "ns a value": each}

    with scratch(options.data) as folder:
        (folder / "one.jsonl").write_text('{"a": 1}')
        start = fastest(write_spec(folder / "one.yaml", "one.jsonl", {"a": INT}))
    table.run_cases(options.cases, options.data, measure)
    table.notes.append(f"One thread, the fastest of {options.runs} runs, less {start:.3f} s for a build of one record.")
