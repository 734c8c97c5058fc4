"""Recordmill against its peers, on three workloads as plain text, Parquet and gzip."""

import argparse
import contextlib
import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from typing import Any

import chart
from compare import check_same, examples
from crc32c import crc32c
from harness import BUILD, Failure, Run, Table, add_selection, build, scratch, shard_files
from inputs import CORES, FORMS, MB, spec_for, workload_file
from peers import PEERS, Peer
from workloads import FEATURES

WORKLOADS = {name + ("" if form == "plain" else f".{form}"): (name, form) for name in FEATURES for form in FORMS}
SAMPLE_MB = 1
READS_ONLY = "reads only"


def define(parser: argparse.ArgumentParser) -> None:
    add_selection(parser, "--workloads", list(WORKLOADS))
    add_selection(parser, "--peers", list(PEERS))
    parser.add_argument("--megabytes", type=int, default=250, help="a workload's size as plain text")
    parser.add_argument("--runs", type=int, default=7, help="of Recordmill, the script and peers that need no prefix")
    parser.add_argument("--peer_runs", type=int, default=2, help="of each other peer")
    parser.add_argument(
        "--peer_seconds", type=float, default=1.5, help="a peer gets a prefix that takes about this long"
    )
    parser.add_argument("--disk", type=Path, default=BUILD, help="a folder on a real disk")
    parser.add_argument("--chart", type=Path, help="where to write an SVG chart")


def floor(files: list[Path], folder: Path) -> float:
    """Returns the seconds that all cores take to copy the files' bytes, with their CRC."""

    def copy(core: int) -> None:
        block = memoryview(bytearray(MB // 4))
        with (folder / str(core)).open("wb", buffering=0) as out:
            for file in files:
                with file.open("rb", buffering=0) as source:
                    for offset in range(core * len(block), file.stat().st_size, CORES * len(block)):
                        filled = block[: os.preadv(source.fileno(), [block], offset)]
                        crc32c(filled)
                        out.write(filled)

    began = time.perf_counter()
    with ThreadPoolExecutor(CORES) as pool:
        list(pool.map(copy, range(CORES)))
    return time.perf_counter() - began


@dataclass
class Entrant:
    name: str
    peer: Peer
    megabytes: int
    seconds: list[float] = field(default_factory=list)


@dataclass
class Race:
    """One workload in one form."""

    label: str
    options: argparse.Namespace
    folder: Path
    table: Table

    def __post_init__(self) -> None:
        self.workload, self.form = WORKLOADS[self.label]

    def source(self, megabytes: int) -> Path:
        return workload_file(self.options.data, self.workload, self.form, megabytes)

    def row(self, program: str, megabytes: int, seconds: float) -> dict[str, Any]:
        return {"workload": self.label, "program": program, "MB": megabytes, "s": seconds, "MB/s": megabytes / seconds}

    def convert(self, peer: Peer, megabytes: int) -> float:
        return peer.convert(self.workload, self.source(megabytes), self.folder / "peer")

    def prefix(self, peer: Peer) -> int:
        """Finds the size that takes the peer long enough, and so warms it up. Few sizes occur, so few files."""
        whole, wanted = self.options.megabytes, self.options.peer_seconds
        sizes = [size for size in (2, 4, 8, 12, 20, 40, 60, 100, 160) if peer.least_megabytes <= size < whole] + [whole]
        size = sizes[0]
        while True:
            seconds = self.convert(peer, size)
            fitting = min(sizes, key=lambda other: abs(other - size * wanted / seconds))
            if fitting <= size or fitting == whole or seconds > wanted / 3:
                return fitting
            size = fitting

    def admit(self, peers: dict[str, Peer]) -> list[Entrant]:
        """Returns the peers that write Recordmill's records, and gives the others a row that says why not."""
        build(spec_for(self.source(SAMPLE_MB), self.workload), self.folder / "out")
        wanted, entrants = examples(shard_files(self.folder / "out")), []
        for name, peer in peers.items():
            if self.form in peer.cannot:
                self.table.add({"workload": self.label, "program": name, "note": peer.cannot[self.form]})
                continue
            try:
                self.convert(peer, SAMPLE_MB)
                if peer.writes:
                    check_same(wanted, (self.folder / "peer").glob("part-*"))
                entrants.append(Entrant(name, peer, self.prefix(peer)))
            except Failure as failure:
                self.table.fail({"workload": self.label, "program": name}, failure)
        return entrants

    def own_rows(self, spec: Path, runs: list[Run]) -> list[dict[str, Any]]:
        whole, floors = self.options.megabytes, []
        for _ in range(3):
            with scratch(self.folder) as copies:
                floors.append(floor(shard_files(self.folder / "out"), copies))
        shutil.rmtree(self.folder / "out")
        with scratch(self.options.disk) as disk:
            on_disk = build(spec, disk / "out")
        extras = {"peak MiB": max(run.peak_mib for run in runs), "s on disk": on_disk.seconds}
        return [
            self.row("Recordmill", whole, median(run.seconds for run in runs)) | extras,
            self.row("floor", whole, min(floors)),
        ]

    def run(self, peers: dict[str, Peer]) -> None:
        whole, first = self.options.megabytes, len(self.table.rows)
        spec, entrants, runs = spec_for(self.source(whole), self.workload), self.admit(peers), []
        for turn in range(self.options.runs):
            runs.append(build(spec, self.folder / "out"))
            for entrant in entrants:
                if entrant.name == "script" or entrant.megabytes == whole or turn < self.options.peer_runs:
                    entrant.seconds.append(self.convert(entrant.peer, entrant.megabytes))
        absent = self.table.rows[first:]
        del self.table.rows[first:]
        for row in self.own_rows(spec, runs):
            self.table.add(row)
        for entrant in entrants:
            turns = zip(entrant.seconds, runs, strict=False)
            ratio = median(seconds / entrant.megabytes / (run.seconds / whole) for seconds, run in turns)
            remarks = ["same records" if entrant.peer.writes else READS_ONLY] + ["prefix"] * (entrant.megabytes < whole)
            row = self.row(entrant.name, entrant.megabytes, median(entrant.seconds))
            self.table.add(row | {"times slower": ratio, "note": ", ".join(remarks)})
        self.table.rows += absent


def run(options: argparse.Namespace, table: Table) -> None:
    table.notes += [
        "MB counts the records as plain text, in every form. A peer marked prefix ran on only the first MB of them.",
        "Times slower is the median ratio of Recordmill's MB/s to the peer's, run in turn. Turns:"
        f" {options.runs} for the script and for whole workloads, else {min(options.runs, options.peer_runs)}.",
        "Recordmill's time includes its start-up, and a peer's does not.",
        f"Records are compared on the first {SAMPLE_MB} MB. The floor copies the shards' bytes with their CRC.",
    ]
    with contextlib.ExitStack() as running:
        peers = {}
        for name in options.peers:
            try:
                peers[name] = peer = PEERS[name]()
            except Failure as failure:
                table.add({"workload": "all", "program": name, "note": f"could not be installed: {failure}"})
                continue
            peer.start(name)
            running.callback(peer.stop)
            table.notes.append(f"{name}: {peer.set_up}.")
        for label in options.workloads:
            with scratch(options.data) as folder:
                try:
                    Race(label, options, folder, table).run(peers)
                except Failure as failure:
                    table.fail({"workload": label}, failure)
    bars = [
        row
        for row in table.rows
        if "MB/s" in row and row["program"] != "floor" and READS_ONLY not in row.get("note", "")
    ]
    if options.chart and bars:
        options.chart.write_text(chart.draw(bars))
