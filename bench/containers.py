"""ArrayRecord against TFRecord and against the script with ArrayRecord's own writer, and reads by index."""

import argparse
import random
import subprocess
import time
from pathlib import Path
from statistics import median

from array_record.python.array_record_module import ArrayRecordReader
from harness import BUILD, Table, add_selection, build, scratch
from inputs import SEED, spec_for, workload_file
from peers import Peer, install, python
from workloads import FEATURES

COMPRESSIONS = {"none": "uncompressed", "zstd": "zstd:3"}
MEGABYTES, PEER_MEGABYTES, READS = 250, 20, 100_000


def define(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--runs", type=int, default=5)
    add_selection(parser, "--workloads", list(FEATURES))


def random_reads(shard: Path) -> dict[str, float]:
    """Both read one record at a time on one thread, theirs with the options that Grain gives it."""
    reader = ArrayRecordReader(str(shard), "readahead_buffer_size:0", file_reader_buffer_size=32768)
    order = random.Random(SEED).choices(range(reader.num_records()), k=READS)
    began = time.perf_counter()
    for index in order:
        reader.read([index])
    theirs = time.perf_counter() - began
    ours = float(subprocess.check_output([BUILD / "randomreads", shard, str(READS)]))
    return {"reads/s": READS / ours, "its reader's reads/s": READS / theirs}


def race(options: argparse.Namespace, folder: Path, workload: str, compression: str, script: Peer) -> dict[str, object]:
    spec = spec_for(workload_file(options.data, workload, "plain", MEGABYTES), workload)
    prefix, out, turns = workload_file(options.data, workload, "plain", PEER_MEGABYTES), folder / "out", []
    for _ in range(options.runs):
        plain = build(spec, out).seconds
        own = build(spec, out, "--container=array_record", f"--compression={compression}").seconds
        other = script.convert(workload, prefix, folder / "peer") * MEGABYTES / PEER_MEGABYTES
        turns.append((own, own / plain, other / own))
    figures = dict(
        zip(
            ["s", "times TFRecord's", "times as fast as the script"], map(median, zip(*turns, strict=True)), strict=True
        )
    )
    return (
        {"workload": workload, "compression": compression} | figures | random_reads(min(out.glob("*.array_record-*")))
    )


def run(options: argparse.Namespace, table: Table) -> None:
    install("go", "build", "-o", str(BUILD / "randomreads"), "./randomreads")
    for compression, option in COMPRESSIONS.items():
        script = Peer(python("baseline.py"), "", env={"ARRAY_RECORD_OPTIONS": f"group_size:1,{option}"})
        script.start("containers")
        try:
            for workload in options.workloads:
                with scratch(options.data) as folder:
                    table.add(race(options, folder, workload, compression, script))
        finally:
            script.stop()
    table.notes.append(
        f"The median of {options.runs} turns, on {MEGABYTES} MB; the script on {PEER_MEGABYTES} MB of them."
    )
