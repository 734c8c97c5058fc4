"""Each step on an input, and on ten times as much: the time should grow in line, and the memory not at all."""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv
from harness import Run, Table, add_selection, build, scratch
from inputs import SEED, workload_file, write_spec
from steps import save, write_csv
from tenfold_inputs import INPUTS, TOKENIZER
from topics import WARMING_RUNS, fill, running_broker
from workloads import FEATURES

BLOCK = 1_000_000
PLAIN = {"key": "int64", "user": "int64", "x": "float32"}
SHARES = {"weights": {"train": 9, "test": 1}}
TOKENS = {"type": "tokens", "from": "text", "tokenizer": TOKENIZER}
STEPS: dict[str, dict[str, Any]] = {
    "expressions": {"keep": {"small": "x < 0.9"}, "features": PLAIN | {"y": {"dtype": "float32", "value": "log(x)"}}},
    "lookup": {
        "input": {"lookups": {"kinds": {"paths": "kinds.csv", "by": "kind"}}},
        "features": PLAIN | {"name": {"dtype": "string", "from": ["kinds", "name"]}},
    },
    "dedup": {"dedup": {"by": "key"}},
    "stratify": {"input": {"partition": SHARES | {"stratify": "kind"}}, "features": PLAIN | {"kind": "int64"}},
    "learn": {
        "features": {"kind": {"type": "class_label", "learn": True}, "x": {"dtype": "float32", "scale": "z_score"}}
    },
    "buckets": {"features": {"x": {"dtype": "float32", "buckets": {"quantiles": 100}}}},
    "scale by key": {
        "features": {"kind": "int64", "x": {"dtype": "float32", "scale": {"method": "z_score", "by": "kind"}}}
    },
    "mix": {"features": PLAIN | {"kind": "int64"}, "steps": [{"mix": {"by": "kind", "weights": "equal"}}]},
    "explode": {"features": {"ids": TOKENS}, "steps": [{"explode": {"of": "ids", "window": {"size": 4}}}]},
    "to Parquet": {"output": {"container": "parquet"}},
    "to Megatron": {"features": {"ids": TOKENS}, "output": {"container": "megatron"}},
    "group": {"group": {"by": "user"}},
    "tokens and pack": {"pack": {"length": 1024}, "features": {"ids": TOKENS}},
    "disjoint": {"input": {"partition": SHARES | {"by": "key"}}, "expect": {"disjoint": "key"}},
}


def define(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--millions", type=int, default=2, help="of rows in the smaller input")
    add_selection(parser, "--steps", [*STEPS, *INPUTS, "topic"])


def write_rows(path: Path, blocks: int) -> None:
    r, texts = np.random.default_rng(SEED), pa.array([f"the mill ground {k} sacks" for k in range(1000)])
    with path.open("wb") as out:
        for block in range(blocks):
            kind = r.integers(0, 1000, BLOCK)
            columns = {"key": np.arange(BLOCK) + block * BLOCK, "user": r.integers(0, blocks * BLOCK // 50, BLOCK)}
            rows = pa.table(columns | {"x": r.random(BLOCK), "kind": kind, "text": texts.take(kind)})
            pyarrow.csv.write_csv(rows, out, pyarrow.csv.WriteOptions(include_header=block == 0, quoting_style="none"))


def add_row(table: Table, step: str, small: Run, large: Run) -> None:
    memory = f"{small.peak_mib:.0f} to {large.peak_mib:.0f} MiB"
    row = {"step": step, "s": small.seconds, "times as long": large.seconds / small.seconds}
    table.add(row | {"outside the kernel": large.user_seconds / small.user_seconds, "peak": memory})


def on_tables(options: argparse.Namespace, table: Table, names: list[str]) -> None:
    with scratch(options.data) as folder:
        write_csv(folder / "kinds.csv", {"kind": np.arange(1000), "name": [f"kind {k}" for k in range(1000)]})
        write_rows(folder / "small.csv", options.millions)
        write_rows(folder / "large.csv", 10 * options.millions)
        for name in names:
            runs = []
            for file in "small.csv", "large.csv":
                spec = {"features": PLAIN} | STEPS[name] | {"input": STEPS[name].get("input", {}) | {"paths": file}}
                runs.append(build(save(folder / "spec.yaml", spec), folder / "out"))
            add_row(table, name, *runs)


def on_input(options: argparse.Namespace, name: str, times: int) -> Run:
    with scratch(options.data) as folder:
        return build(save(folder / "spec.yaml", INPUTS[name](folder, times)), folder / "out")


def on_topics(options: argparse.Namespace) -> list[Run]:
    with scratch(options.data) as folder, running_broker(folder) as broker:
        lines, runs = workload_file(options.data, "text", "plain", 100).read_bytes().splitlines(), []
        for times in 1, 10:
            fill(broker, f"times{times}", lines * times)
            spec = write_spec(folder / "spec.yaml", f"kafka://{broker}/times{times}", FEATURES["text"])
            for _ in range(WARMING_RUNS // times):
                build(spec, folder / "out", "--append")
            runs.append(build(spec, folder / "out", "--append"))
        return runs


def run(options: argparse.Namespace, table: Table) -> None:
    if names := [name for name in options.steps if name in STEPS]:
        on_tables(options, table, names)
    for name in filter(INPUTS.__contains__, options.steps):
        add_row(table, name, on_input(options, name, 1), on_input(options, name, 10))
    if "topic" in options.steps:
        add_row(table, "topic", *on_topics(options))
    table.notes.append(f"Single runs. The smaller table is {options.millions} million rows of CSV.")
