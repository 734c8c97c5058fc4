"""The tuned script for the everyday inputs: a process a core, orjson or pyarrow, and no checks."""

import multiprocessing
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import orjson
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet
import tensorflow as tf
from inputs import CORES
from workloads import AMOUNTS, PAYMENTS, TRIPS


def share_of_lines(path: Path, core: int) -> bytes:
    def line_start(share: int) -> int:
        file.seek(path.stat().st_size * share // CORES)
        if share or path.suffix == ".csv":
            file.readline()
        return file.tell()

    with path.open("rb") as file:
        end, start = line_start(core + 1), line_start(core)
        return file.read(end - start)


def vectors(path: Path, core: int) -> Iterator[bytes]:
    for record in map(orjson.loads, share_of_lines(path, core).splitlines()):
        example = tf.train.Example()
        example.features.feature["id"].int64_list.value.append(record["id"])
        example.features.feature["embedding"].float_list.value.extend(record["embedding"])
        yield example.SerializeToString()


def trips(path: Path, core: int) -> Iterator[bytes]:
    if path.suffix == ".csv":
        reading = pyarrow.csv.ReadOptions(column_names=list(TRIPS), use_threads=False)
        table = pyarrow.csv.read_csv(pa.BufferReader(share_of_lines(path, core)), reading)
    else:
        file = pyarrow.parquet.ParquetFile(path)
        groups = file.num_row_groups
        table = file.read_row_groups(range(groups * core // CORES, groups * (core + 1) // CORES), use_threads=False)
    columns = {name: table[name] for name in TRIPS}
    columns["pickup"] = columns["pickup"].cast(pa.timestamp("s")).cast(pa.int64())
    columns["shared"] = columns["shared"].cast(pa.int64())
    columns["payment"] = pc.index_in(columns["payment"], pa.array(PAYMENTS))
    # One message is filled again for each row.
    example, lists = tf.train.Example(), list[Any]()
    for name in columns:
        feature = example.features.feature[name]
        lists.append(feature.float_list.value if name in AMOUNTS else feature.int64_list.value)
        lists[-1].append(0)
    for row in zip(*(column.to_numpy().tolist() for column in columns.values()), strict=True):
        for values, value in zip(lists, row, strict=True):
            values[0] = value
        yield example.SerializeToString()


def convert(path: Path, core: int, folder: str) -> None:
    with tf.io.TFRecordWriter(f"{folder}/part-{core:05}") as writer:
        for example in (vectors if path.stem == "vectors" else trips)(path, core):
            writer.write(example)


if __name__ == "__main__":
    for request in sys.stdin:
        _, source, folder = request.rstrip("\n").split("\t")
        began = time.perf_counter()
        with multiprocessing.get_context("fork").Pool(CORES) as pool:
            pool.starmap(convert, [(Path(source), core, folder) for core in range(CORES)])
        print(time.perf_counter() - began, flush=True)
