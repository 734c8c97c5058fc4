"""Inputs as people's own tools write them, against a tuned script. Then reading back, and bad records."""

import argparse
import json
from collections.abc import Callable
from pathlib import Path
from statistics import median

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
from compare import check_same, examples
from harness import Run, Table, build, recordmill, scratch, shard_files
from inputs import MB, SEED, write_spec
from peers import Peer, python
from workloads import AMOUNTS, PAYMENTS, TRIPS, VECTORS


def define(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--runs", type=int, default=5)


def write_inputs(folder: Path, rows: int) -> dict[Path, Path]:
    """Returns each input with its spec."""
    r = np.random.default_rng(SEED)
    with (folder / "vectors.jsonl").open("w") as out:
        for number in range(rows * 24 // 1000):
            print(json.dumps({"id": number, "embedding": r.normal(0, 0.05, 384).astype("f4").tolist()}), file=out)
    columns = {
        "vendor": r.integers(1, 3, rows),
        "pickup": pa.array(r.integers(1_700_000_000, 1_730_000_000, rows), pa.timestamp("s")),
        "shared": r.random(rows) < 0.1,
        "payment": r.choice(PAYMENTS, rows),
    }
    trips = pa.table(columns | {name: r.exponential(10, rows).round(2) for name in AMOUNTS})
    pyarrow.csv.write_csv(trips, folder / "trips.csv")
    pyarrow.parquet.write_table(trips, folder / "trips.parquet", row_group_size=rows // 8)
    features = {"vectors.jsonl": VECTORS, "trips.csv": TRIPS, "trips.parquet": TRIPS}
    return {folder / name: write_spec(folder / f"{name}.yaml", name, own) for name, own in features.items()}


def race(options: argparse.Namespace, table: Table, folder: Path, script: Peer) -> None:
    out, theirs = folder / "out", folder / "peer"
    for source, spec in write_inputs(folder, 2000).items():
        build(spec, out)
        script.convert("", source, theirs)
        check_same(examples(shard_files(out)), theirs.glob("part-*"))
    for source, spec in write_inputs(folder, 1_000_000).items():
        turns = [(build(spec, out).seconds, script.convert("", source, theirs)) for _ in range(options.runs)]
        own, other = map(median, zip(*turns, strict=True))
        row = {"case": source.name, "MB": source.stat().st_size / MB, "s": own, "script s": other}
        table.add(row | {"times slower": median(other / own for own, other in turns)})


def run(options: argparse.Namespace, table: Table) -> None:
    def measure(case: str, command: Callable[[], Run]) -> None:
        runs = [command() for _ in range(options.runs)]
        table.add({"case": case, "s": median(r.seconds for r in runs), "peak MiB": max(r.peak_mib for r in runs)})

    script = Peer(python("everyday_script.py"), "")
    script.start("everyday")
    with scratch(options.data) as folder:
        try:
            race(options, table, folder, script)
        finally:
            script.stop()
        out, again = folder / "out", folder / "again"
        measure("verify trips", lambda: recordmill("verify", out))
        measure("cat trips", lambda: recordmill("cat", out))
        measure("reshard trips", lambda: build(out / "spec.yaml", again, f"--input={out}", "--num_shards=3"))

        (folder / "long.jsonl").write_text(json.dumps({"x": [1] * 10**7}))
        build(write_spec(folder / "long.yaml", "long.jsonl", {"x": {"dtype": "int8", "sequence_rank": 1}}), out)
        measure("verify one record of 10 million values", lambda: recordmill("verify", out))
        measure("cat the same", lambda: recordmill("cat", out))

        spec = write_spec(folder / "rows.yaml", "rows.jsonl", {"id": "int64", "name": "string"})
        for case, value in {"good": "1234567", "bad": '"12x45"'}.items():
            lines = f'{{"id": {value}, "name": "some name"}}\n' * 10**7
            (folder / "rows.jsonl").write_text(lines + '{"id": 1, "name": "a dataset needs one good record"}')
            measure(f"10 million {case} records", lambda: build(spec, out, "--max_bad_records=100%"))
    table.notes.append(f"The median of {options.runs} runs. The script's records are compared on a small input.")
