"""Recordmill's own Parquet and Avro readers against the libraries, each filling the same batch."""

import argparse
import subprocess
from collections import defaultdict
from statistics import median

import formats
from everyday import write_inputs
from harness import BUILD, Table, scratch
from inputs import spec_for, workload_file
from peers import install
from workloads import FEATURES


def define(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--runs", type=int, default=3)


def run(options: argparse.Namespace, table: Table) -> None:
    install("go", "build", "-C", "readers", "-o", str(BUILD / "readers"), ".")
    with scratch(options.data) as folder:
        files = {name: workload_file(options.data, name, "parquet", 100) for name in FEATURES}
        inputs = {path: spec_for(path, name) for name, path in files.items()}
        inputs[folder / "trips.parquet"] = write_inputs(folder, 1_000_000)[folder / "trips.parquet"]
        inputs[folder / "in.avro"] = formats.avro(options.data, folder, 50)
        for path, spec in inputs.items():
            seconds = defaultdict(list)
            for _ in range(options.runs):
                for line in subprocess.check_output([BUILD / "readers", spec, path], text=True).splitlines():
                    name, took = line.split()
                    seconds[name].append(float(took))
            table.add({"file": path.name} | {f"{name} s": median(all) for name, all in seconds.items()})
