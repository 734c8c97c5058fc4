"""Expressions against a plain build, and the steps over a whole dataset against pandas, DuckDB and Polars."""

import argparse
import json
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv
from compare import check_same, examples
from everyday import write_inputs
from harness import Table, add_selection, build, scratch, shard_files
from inputs import MB, SEED
from peers import Peer, python
from workloads import AMOUNTS, TRIPS

Spec = dict[str, Any]
ENGINES = ["pandas", "duckdb", "polars"]


def define(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--runs", type=int, default=7)
    parser.add_argument("--corpus", type=Path, help="JSONL with id, source and text, in place of made-up words")
    add_selection(parser, "--jobs", ["expressions", *JOBS, "memory"])


def write_csv(path: Path, columns: dict[str, Any]) -> None:
    pyarrow.csv.write_csv(pa.table(columns), path, pyarrow.csv.WriteOptions(quoting_style="none"))


def categories(r: np.random.Generator, rows: int) -> dict[str, Any]:
    ranks = {f"C{i}": r.zipf(1.2, rows) % (10 * 10 ** (i % 5)) for i in range(26)}
    return {name: np.char.mod("x%07x", (rank * 2654435761) % 2**28) for name, rank in ranks.items()}


def vocabulary(folder: Path, scale: float) -> Spec:
    r, rows = np.random.default_rng(SEED), int(500_000 * scale)
    numbers = {f"I{i}": r.geometric(0.02, rows) for i in range(13)}
    words = categories(r, rows)
    write_csv(folder / "clicks.csv", numbers | words)
    label = {"type": "class_label", "learn": {"min_count": 2}, "unknown": "other"}
    return {"input": {"paths": "clicks.csv"}, "features": dict.fromkeys(numbers, "int64") | dict.fromkeys(words, label)}


def criteo(folder: Path, scale: float) -> Spec:
    """The columns of vocabulary, with counts whose tails are as long as those in Criteo's logs."""
    r, rows = np.random.default_rng(SEED), int(500_000 * scale)
    numbers = {f"I{i}": r.lognormal(1 + i / 2, 2, rows).astype(int) for i in range(13)}
    write_csv(folder / "clicks.csv", numbers | categories(r, rows))
    features: Spec = dict.fromkeys(numbers, {"dtype": "int64", "buckets": {"quantiles": 100}})
    for i in range(26):
        features[f"text{i}"] = {"dtype": "string", "from": f"C{i}", "store": False}
        features[f"C{i}"] = {"dtype": "int64", "value": f"hash_bucket(text{i}, 100000)"}
    return {"input": {"paths": "clicks.csv"}, "features": features}


def histories(folder: Path, scale: float) -> Spec:
    r, rows, movies = np.random.default_rng(SEED), int(5_000_000 * scale), np.arange(60_000)
    write_csv(folder / "movies.csv", {"movie": movies, "title": np.char.mod("The film of the number %d", movies)})
    ratings = {"user": r.integers(0, rows // 150, rows), "movie": r.zipf(1.1, rows) % len(movies)}
    write_csv(
        folder / "ratings.csv", ratings | {"rating": r.integers(1, 11, rows) / 2, "time": r.permutation(rows) + 10**9}
    )
    title = {"dtype": "string", "from": ["movies", "title"]}
    return {
        "input": {"paths": "ratings.csv", "lookups": {"movies": {"paths": "movies.csv", "by": "movie"}}},
        "group": {"by": "user", "order_by": "time", "into": "events"},
        "features": {"user": "int64", "movie": "int64", "rating": "float32", "time": "int64", "title": title},
    }


def duplicates(folder: Path, scale: float) -> Spec:
    r = np.random.default_rng(SEED)
    words = ["".join(map(chr, r.integers(97, 123, size))) for size in r.integers(2, 10, 50_000)]
    sizes = r.lognormal(5.8, 1, int(25_000 * scale)).astype(int) + 1
    texts = [" ".join(words[rank] for rank in r.zipf(1.1, size) % len(words)) for size in sizes]
    with (folder / "corpus.jsonl").open("w") as out:
        for number, index in enumerate(r.permutation(len(texts) * 51 // 50)):
            print(json.dumps({"id": number, "source": "made up", "text": texts[index % len(texts)]}), file=out)
    features = {"id": "int64", "source": "string", "text": "string"}
    return {"input": {"paths": "corpus.jsonl"}, "dedup": {"by": "text"}, "features": features}


JOBS: dict[str, Callable[[Path, float], Spec]] = {
    job.__name__: job for job in (vocabulary, criteo, histories, duplicates)
}


def save(path: Path, spec: Spec) -> Path:
    path.write_text(json.dumps({"name": "bench"} | spec))
    return path


def expressions(options: argparse.Namespace, table: Table, folder: Path) -> None:
    plain, (first, second, *_) = write_inputs(folder, 1_000_000)[folder / "trips.csv"], AMOUNTS
    derived = {
        "share": {"dtype": "float32", "value": f"{second} / {first}"},
        "hour": {"dtype": "uint8", "value": "pickup.getHours()"},
        "is_long": {"dtype": "bool", "value": f"{first} > 20 && !shared"},
    }
    keep = {"paid": f"{first} > 0", "short": f"{second} < 60 || vendor == 2"}
    spec = save(folder / "rules.yaml", {"input": {"paths": "trips.csv"}, "keep": keep, "features": TRIPS | derived})
    turns = [(build(spec, folder / "out").seconds, build(plain, folder / "out").seconds) for _ in range(options.runs)]
    row = {"job": "two rules and three derived features", "s": median(own for own, _ in turns)}
    table.add(row | {"times the plain build": median(own / other for own, other in turns)})


def race(options: argparse.Namespace, table: Table, folder: Path, job: str, script: Peer) -> None:
    out, theirs = folder / "out", folder / "peer"
    build(save(folder / "spec.yaml", JOBS[job](folder, 0.01)), out)
    for engine in ENGINES:
        script.convert(f"{job} {engine}", folder, theirs)
        check_same(examples(shard_files(out)), theirs.glob("part-*"))
    spec = JOBS[job](folder, 1)
    source = folder / spec["input"]["paths"]
    if job == "duplicates" and options.corpus:
        source.write_bytes(options.corpus.read_bytes())
    path = save(folder / "spec.yaml", spec)
    peers = {engine: min(script.convert(f"{job} {engine}", folder, theirs) for _ in range(2)) for engine in ENGINES}
    fastest = min(ENGINES, key=peers.__getitem__)
    turns = [(build(path, out), script.convert(f"{job} {fastest}", folder, theirs)) for _ in range(options.runs)]
    own, peers[fastest] = median(run.seconds for run, _ in turns), median(seconds for _, seconds in turns)
    row = {"job": job, "MB": source.stat().st_size / MB, "s": own, "peak MiB": max(run.peak_mib for run, _ in turns)}
    row |= {f"{engine} s": seconds for engine, seconds in peers.items()}
    table.add(row | {"times as fast as the fastest": peers[fastest] / own})


def memory(table: Table, folder: Path) -> None:
    """2.5 GB with 50 million distinct keys, and a key that half the rows have."""
    r, block = np.random.default_rng(SEED), 1_000_000
    with (folder / "keys.csv").open("wb") as out:
        for start in range(0, 50 * block, block):
            keys = np.arange(start, start + block) * 2654435761
            columns = {
                "key": keys,
                "heavy": np.where(r.random(block) < 0.5, 0, keys),
                "x": r.integers(10**17, 10**18, block),
            }
            pyarrow.csv.write_csv(pa.table(columns), out, pyarrow.csv.WriteOptions(include_header=start == 0))
    label = {"type": "class_label", "learn": {"max_classes": 1000}, "unknown": "other"}
    cases: dict[str, Spec] = {
        "dedup": {"dedup": {"by": "key"}, "features": {"key": "int64"}},
        "learn": {"features": {"key": label}},
        "buckets": {"features": dict.fromkeys(["key", "heavy", "x"], {"buckets": {"quantiles": 1000}})},
        "group": {"group": {"by": "key"}, "features": {"key": "int64", "x": "int64"}},
        "group with a heavy key": {"group": {"by": "heavy"}, "features": {"heavy": "int64", "x": "int64"}},
    }
    for case, spec in cases.items():
        path = save(folder / "spec.yaml", {"input": {"paths": "keys.csv"}} | spec)
        run = build(path, folder / "out", "--max_bad_records=1")
        table.add(
            {"job": case, "MB": (folder / "keys.csv").stat().st_size / MB, "s": run.seconds, "peak MiB": run.peak_mib}
        )


def run(options: argparse.Namespace, table: Table) -> None:
    with scratch(options.data) as folder:
        if "expressions" in options.jobs:
            expressions(options, table, folder)
        if "memory" in options.jobs:
            memory(table, folder)
        script = Peer(python("steps_script.py"), "")
        script.start("steps")
        try:
            for job in JOBS:
                if job in options.jobs:
                    race(options, table, folder, job, script)
        finally:
            script.stop()
    table.notes.append(
        f"The median of {options.runs} runs, in turn with the fastest peer. The others have the better of two runs. "
        "The peers' records are compared on a small input."
    )
