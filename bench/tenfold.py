"""Each step on an input, and on ten times as much: the time should grow in line, and the memory not at all."""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv
from harness import BENCH, Table, add_selection, build, scratch
from inputs import SEED
from steps import save, write_csv

BLOCK = 1_000_000
PLAIN = {"key": "int64", "user": "int64", "x": "float32"}
SHARES = {"weights": {"train": 9, "test": 1}}
TOKENS = {"type": "tokens", "from": "text", "tokenizer": str(BENCH.parent / "examples/data/tokenizers/bpe")}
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
    "group": {"group": {"by": "user"}},
    "tokens and pack": {"pack": {"length": 1024}, "features": {"ids": TOKENS}},
    "disjoint": {"input": {"partition": SHARES | {"by": "key"}}, "expect": {"disjoint": "key"}},
}


def define(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--millions", type=int, default=2, help="of rows in the smaller input")
    add_selection(parser, "--steps", list(STEPS))


def write_rows(path: Path, blocks: int) -> None:
    r, texts = np.random.default_rng(SEED), pa.array([f"the mill ground {k} sacks" for k in range(1000)])
    with path.open("wb") as out:
        for block in range(blocks):
            kind = r.integers(0, 1000, BLOCK)
            columns = {"key": np.arange(BLOCK) + block * BLOCK, "user": r.integers(0, blocks * BLOCK // 50, BLOCK)}
            rows = pa.table(columns | {"x": r.random(BLOCK), "kind": kind, "text": texts.take(kind)})
            pyarrow.csv.write_csv(rows, out, pyarrow.csv.WriteOptions(include_header=block == 0, quoting_style="none"))


def run(options: argparse.Namespace, table: Table) -> None:
    with scratch(options.data) as folder:
        write_csv(folder / "kinds.csv", {"kind": np.arange(1000), "name": [f"kind {k}" for k in range(1000)]})
        write_rows(folder / "small.csv", options.millions)
        write_rows(folder / "large.csv", 10 * options.millions)
        for name in options.steps:
            runs = []
            for file in "small.csv", "large.csv":
                spec = {"features": PLAIN} | STEPS[name] | {"input": STEPS[name].get("input", {}) | {"paths": file}}
                runs.append(build(save(folder / "spec.yaml", spec), folder / "out"))
            small, large = runs
            memory = f"{small.peak_mib:.0f} to {large.peak_mib:.0f} MiB"
            table.add(
                {"step": name, "s": small.seconds, "times as long": large.seconds / small.seconds, "peak": memory}
            )
    table.notes.append(f"Single runs, on {options.millions} million rows of CSV and on ten times as many.")
