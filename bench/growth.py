"""The usual size against ten times as much in each direction, one thread against two, and start-up."""

import argparse
import json
import random
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median
from typing import Any

from formats import jsonl
from harness import Run, Table, add_selection, build, recordmill
from inputs import MB, SEED, distinct, spec_for, workload_file, write_files, write_parts, write_spec
from workloads import FEATURES

# A direction writes an input of 1 or 10 times the usual size, and returns its description, spec and flags.
Case = tuple[str, Path, list[str]]


def in_bytes(cache: Path, folder: Path, megabytes: int, times: int) -> Case:
    return f"{megabytes * times:,} MB", jsonl(cache, folder, megabytes * times), []


def in_files(cache: Path, folder: Path, megabytes: int, times: int) -> Case:
    count = 50 * megabytes * times
    write_files(folder / "in", distinct(cache, "text")[0].splitlines(keepends=True), count)
    return f"{count:,} files", write_spec(folder / "spec.yaml", "in/**/*.jsonl", FEATURES["text"]), []


def in_features(cache: Path, folder: Path, megabytes: int, times: int) -> Case:
    r, names = random.Random(SEED), [f"f{k}" for k in range(500 * times)]
    lines = [json.dumps({name: r.randrange(1000) for name in names}).encode() + b"\n" for _ in range(50)]
    write_parts(folder / "in.jsonl", lines * megabytes)
    spec = write_spec(folder / "spec.yaml", "in.jsonl", dict.fromkeys(names, "int64"))
    return f"{len(names):,} features in each of {len(lines) * megabytes:,} records", spec, []


def in_shards(cache: Path, folder: Path, megabytes: int, times: int) -> Case:
    count = 10 * megabytes * times
    return f"{count:,} shards of {megabytes} MB in all", jsonl(cache, folder, megabytes), [f"--num_shards={count}"]


def in_record_size(cache: Path, folder: Path, megabytes: int, times: int) -> Case:
    records = [json.loads(line) for part in distinct(cache, "text")[:times] for line in part.splitlines()]
    joined = {"text": "".join(r["text"] for r in records), "tokens": [row for r in records for row in r["tokens"]]}
    line = json.dumps(records[0] | joined, ensure_ascii=False).encode() + b"\n"
    spec = spec_for(write_parts(folder / "in.jsonl", [line] * megabytes), "text")
    return f"{megabytes} records of {len(line) / MB:.0f} MB", spec, []


DIRECTIONS: dict[str, Callable[[Path, Path, int, int], Case]] = {
    "bytes": in_bytes,
    "files": in_files,
    "features": in_features,
    "shards": in_shards,
    "record_size": in_record_size,
}


def define(parser: argparse.ArgumentParser) -> None:
    add_selection(parser, "--cases", [*DIRECTIONS, "threads", "start"])
    parser.add_argument("--megabytes", type=int, default=100, help="the usual size; every case scales with it")
    parser.add_argument("--runs", type=int, default=7, help="turns of each pair of builds")


def row(case: str, size: str, runs: list[Run]) -> dict[str, Any]:
    return {"case": case, "size": size, "s": median(r.seconds for r in runs), "peak MiB": max(r.peak_mib for r in runs)}


def tenfold(options: argparse.Namespace, case: str, folder: Path) -> Iterator[dict[str, Any]]:
    cases: list[Case] = []
    runs: list[list[Run]] = [[], []]
    for times in 1, 10:
        (place := folder / str(times)).mkdir()
        cases.append(DIRECTIONS[case](options.data, place, options.megabytes, times))
    for _turn in range(options.runs):
        for done, (_, spec, flags) in zip(runs, cases, strict=True):
            done.append(build(spec, folder / "out", *flags))
    usual, large = (row(case, size, done) for done, (size, _, _) in zip(runs, cases, strict=True))
    yield usual
    time, memory = (large[column] / usual[column] for column in ("s", "peak MiB"))
    yield large | {"note": f"{time:.1f} times the time, {memory:.1f} times the memory"}


def threads(options: argparse.Namespace, folder: Path) -> Iterator[dict[str, Any]]:
    megabytes = options.megabytes * 5 // 2
    for workload in FEATURES:
        spec = spec_for(workload_file(options.data, workload, "plain", megabytes), workload)
        runs: dict[int, list[Run]] = {1: [], 2: []}
        for count in [1, 2] * options.runs:
            runs[count].append(build(spec, folder / "out", f"--threads={count}"))
        gain = median(one.seconds / two.seconds for one, two in zip(runs[1], runs[2], strict=True))
        yield row("threads", f"1 on {megabytes} MB of {workload}", runs[1])
        yield row("threads", f"2 on {megabytes} MB of {workload}", runs[2]) | {"note": f"{gain:.2f} times as fast"}


def measure(options: argparse.Namespace, case: str, folder: Path) -> Iterator[dict[str, Any]]:
    if case == "threads":
        yield from threads(options, folder)
    elif case == "start":
        spec = spec_for(write_parts(folder / "in.jsonl", distinct(options.data, "text")[0].splitlines()[:1]), "text")
        yield row("start-up", "recordmill version", [recordmill("version") for _ in range(9)])
        yield row("start-up", "a build of one record", [build(spec, folder / "out") for _ in range(9)])
    else:
        yield from tenfold(options, case, folder)


def run(options: argparse.Namespace, table: Table) -> None:
    table.run_cases(options.cases, options.data, lambda case, folder: measure(options, case, folder))
