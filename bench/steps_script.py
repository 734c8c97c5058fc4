"""The steps' peers: a dataframe library makes an Arrow table, and the tuned writer stores it. Both use all cores."""

import itertools
import multiprocessing
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import tensorflow as tf
from inputs import CORES

COUNTS = [f"I{i}" for i in range(13)]
WORDS = [f"C{i}" for i in range(26)]
EVENTS = ["movie", "rating", "time", "title"]
table: pa.Table


def vocabulary(engine: str, folder: Path) -> pa.Table:
    path = folder / "clicks.csv"
    if engine == "pandas":
        frame = pd.read_csv(path, engine="pyarrow")
        for name in WORDS:
            codes, values = pd.factorize(frame[name], sort=True)
            counts = pd.Series(codes).value_counts().sort_index()
            rank = counts.rank(method="first", ascending=False).where(counts >= 2, 0)
            frame[name] = rank.to_numpy("int64")[codes]
        return pa.Table.from_pandas(frame)
    if engine == "polars":
        clicks, columns = pl.read_csv(path), []
        for name in WORDS:
            names = (
                clicks[name].value_counts().filter(pl.col("count") >= 2).sort(["count", name], descending=[True, False])
            )
            columns.append(pl.col(name).replace_strict(names[name], range(1, len(names) + 1), default=0))
        return clicks.with_columns(columns).to_arrow()
    db = duckdb.connect()
    db.sql(f"create table clicks as from '{path}'")
    rank = "(select {0}, row_number() over (order by count(*) desc, {0}) r from clicks group by 1 having count(*) >= 2)"
    joins = " ".join(f"left join {rank.format(name)} v{name} using ({name})" for name in WORDS)
    numbers = ", ".join(f"coalesce(v{name}.r, 0) {name}" for name in WORDS)
    return db.sql(f"select columns('^I'), {numbers} from clicks {joins}").to_arrow_table()


def hashed(column: pa.ChunkedArray) -> pa.Array:
    """None of the libraries has TensorFlow's hash, so TensorFlow hashes each distinct word once."""
    coded = column.dictionary_encode().combine_chunks()
    buckets = tf.strings.to_hash_bucket_fast(coded.dictionary.to_numpy(zero_copy_only=False), 100_000)
    return pa.array(buckets.numpy()).take(coded.indices)


def criteo(engine: str, folder: Path) -> pa.Table:
    path = folder / "clicks.csv"

    def places(rows: int) -> list[int]:
        return [-(-k * rows // 100) - 1 for k in range(1, 100)]

    if engine == "pandas":
        frame = pd.read_csv(path, engine="pyarrow")
        for name in COUNTS:
            frame[name] = np.searchsorted(np.sort(frame[name])[places(len(frame))], frame[name], "right")
        clicks = pa.Table.from_pandas(frame)
    elif engine == "polars":
        read = pl.read_csv(path)
        bounds = {name: pl.col(name).sort().gather(places(len(read))) for name in COUNTS}
        clicks = read.with_columns(b.search_sorted(pl.col(name), "right") for name, b in bounds.items()).to_arrow()
    else:
        db = duckdb.connect()
        db.sql(f"create table clicks as from '{path}'")
        clicks = db.sql("from clicks").to_arrow_table()
        # These shares lie between two ranks, where no rounding can choose the wrong one.
        shares = [(place + 0.5) / len(clicks) for place in places(len(clicks))]
        found = db.sql(f"select quantile_disc(columns('^I'), {shares}::double[]) from clicks").fetchall()[0]
        # NumPy's search is quicker than an asof join.
        for i, name in enumerate(COUNTS):
            clicks = clicks.set_column(i, name, pa.array(np.searchsorted(found[i], clicks[name].to_numpy(), "right")))
    with ThreadPoolExecutor(CORES) as threads:
        words = dict(zip(WORDS, threads.map(hashed, clicks.select(WORDS).columns), strict=True))
    return pa.table({name: clicks[name] for name in COUNTS} | words)


def histories(engine: str, folder: Path) -> pa.Table:
    ratings, movies = folder / "ratings.csv", folder / "movies.csv"
    if engine == "pandas":
        joined = pd.read_csv(ratings, engine="pyarrow").merge(pd.read_csv(movies)).sort_values(["user", "time"])
        sizes, flat = joined.groupby("user").size(), pa.Table.from_pandas(joined).combine_chunks()
        offsets = [0, *sizes.cumsum()]
        lists = {f"events/{name}": pa.ListArray.from_arrays(offsets, flat[name].chunk(0)) for name in EVENTS}
        return pa.table({"user": sizes.index.to_numpy()} | lists)
    if engine == "polars":
        groups = pl.scan_csv(ratings).join(pl.scan_csv(movies), on="movie").group_by("user")
        return groups.agg(pl.col(EVENTS).sort_by("time").name.prefix("events/")).collect().to_arrow()
    ordered = ", ".join(f'list({name} order by time) "events/{name}"' for name in EVENTS)
    return duckdb.execute(
        f"select user, {ordered} from '{ratings}' join '{movies}' using (movie) group by 1"
    ).to_arrow_table()


def duplicates(engine: str, folder: Path) -> pa.Table:
    path = folder / "corpus.jsonl"
    if engine == "pandas":
        return pa.Table.from_pandas(pd.read_json(path, lines=True).drop_duplicates("text"), preserve_index=False)
    if engine == "polars":
        return pl.read_ndjson(path).unique("text", keep="first").to_arrow()
    return duckdb.execute(
        f"select min(id) id, arg_min(source, id) source, text from '{path}' group by text"
    ).to_arrow_table()


def plain(array: pa.Array) -> tuple[str, list[Any]]:
    """Returns the kind of list that holds the values, and the values."""
    if pa.types.is_floating(array.type) or pa.types.is_integer(array.type):
        return "float_list" if pa.types.is_floating(array.type) else "int64_list", array.to_numpy().tolist()
    return "bytes_list", array.cast(pa.large_binary()).to_numpy(zero_copy_only=False).tolist()


def write(core: int, folder: str) -> None:
    start, end = (len(table) * k // CORES for k in (core, core + 1))
    example, lists, columns, is_flat = tf.train.Example(), list[Any](), [], True
    for name in table.column_names:
        column = table[name][start:end].combine_chunks()
        if hasattr(column, "offsets"):
            (kind, values), offsets = (
                plain(column.flatten()),
                (column.offsets.to_numpy() - column.offsets[0].as_py()).tolist(),
            )
            values, is_flat = [values[a:b] for a, b in itertools.pairwise(offsets)], False
        else:
            kind, values = plain(column)
        lists.append(getattr(example.features.feature[name], kind).value)
        lists[-1].append(b"" if kind == "bytes_list" else 0)
        columns.append(values)
    with tf.io.TFRecordWriter(f"{folder}/part-{core:05}") as writer:
        # One message is filled again for each row.
        for row in zip(*columns, strict=True):
            for stored, value in zip(lists, row, strict=True):
                if is_flat or not isinstance(value, list):
                    stored[0] = value
                else:
                    stored[:] = value
            writer.write(example.SerializeToString())


if __name__ == "__main__":
    for request in sys.stdin:
        task, source, folder = request.rstrip("\n").split("\t")
        job, engine = task.split()
        began = time.perf_counter()
        table = globals()[job](engine, Path(source))
        with multiprocessing.get_context("fork").Pool(CORES) as pool:
            pool.starmap(write, [(core, folder) for core in range(CORES)])
        print(time.perf_counter() - began, flush=True)
