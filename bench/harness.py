"""What the sub-commands share: running Recordmill, scratch folders, and the table of results."""

import argparse
import contextlib
import json
import os
import platform
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

BENCH = Path(__file__).resolve().parent
BUILD = BENCH.parent / "build" / "bench"
RECORDMILL = os.path.abspath(os.environ.get("RECORDMILL", BUILD.parent / "recordmill"))


class Failure(Exception):
    """One case went wrong. The table says so, and the others go on."""


@dataclass
class Run:
    seconds: float
    peak_mib: float
    exit_code: int
    output: str
    user_seconds: float


def attempt(*args: object, memory_cap: int = 0, seconds_allowed: int = 120, binary: str = RECORDMILL) -> Run:
    """Measures Recordmill as a whole process, however it ends."""
    command = [sys.executable, "-S", str(BENCH / "measure.py"), str(seconds_allowed), str(memory_cap), binary]
    done = subprocess.run(command + [str(arg) for arg in args], capture_output=True)
    output = done.stderr.decode(errors="replace").strip()
    if done.returncode:
        raise Failure(f"could not run Recordmill: {output[-300:]}")
    seconds, peak, code, user = done.stdout.split()
    return Run(float(seconds), float(peak), int(code), output, float(user))


def recordmill(*args: object, binary: str = RECORDMILL) -> Run:
    run = attempt(*args, binary=binary)
    if run.exit_code:
        raise Failure(f"exit {run.exit_code}: {run.output[:300]}")
    return run


def build(spec: Path, output: Path, *flags: str, binary: str = RECORDMILL) -> Run:
    """Builds into an emptied folder, so that no run is up to date or resumed."""
    shutil.rmtree(output, ignore_errors=True)
    return recordmill(f"--spec={spec}", f"--output={output}", "--quiet", *flags, binary=binary)


def shard_files(dataset: Path) -> list[Path]:
    return sorted(dataset.glob("*.tfrecord-*"))


def record_count(dataset: Path) -> int:
    return sum(split["records"] for split in json.loads((dataset / "manifest.json").read_text())["splits"])


@contextlib.contextmanager
def scratch(parent: Path) -> Iterator[Path]:
    parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=parent, prefix="scratch-") as folder:
        yield Path(folder)


def note(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def add_selection(parser: argparse.ArgumentParser, flag: str, names: list[str]) -> None:
    def selected(text: str) -> list[str]:
        chosen = [name for name in text.split(",") if name]
        if unknown := set(chosen) - set(names):
            raise argparse.ArgumentTypeError(f"unknown: {', '.join(sorted(unknown))}")
        return chosen

    parser.add_argument(flag, type=selected, default=names, help=f"some of {','.join(names)} (default: all)")


def hardware() -> str:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    model = next((line.partition(": ")[2] for line in lines if line.startswith("model name")), platform.machine())
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    return f"{os.cpu_count()} cores of {model}, {memory:.0f} GiB, {platform.system()}"


def cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
    text = "" if value is None else f"{value:,}" if isinstance(value, int) else str(value)
    return " ".join(text.split()).replace("|", "\\|")


@dataclass
class Table:
    rows: list[dict[str, Any]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    failed: bool = False

    def add(self, row: dict[str, Any]) -> None:
        self.rows.append(row)
        note("  " + "; ".join(f"{name}: {cell(value)}" for name, value in row.items()))

    def fail(self, row: dict[str, Any], failure: Failure) -> None:
        self.failed = True
        self.add(row | {"note": f"FAILED: {failure}"})

    def run_cases(self, names: list[str], data: Path, run: Callable[[str, Path], Iterator[dict[str, Any]]]) -> None:
        """Adds each case's rows. A case has a folder of its own, which is deleted before the next one starts."""
        for name in names:
            with scratch(data) as folder:
                try:
                    for row in run(name, folder):
                        self.add(row)
                except Failure as failure:
                    self.fail({"case": name}, failure)

    def markdown(self) -> str:
        columns = sorted(dict.fromkeys(name for row in self.rows for name in row), key=lambda name: name == "note")
        lines = [columns, ["---"] * len(columns), *([cell(row.get(name)) for name in columns] for row in self.rows)]
        return "\n".join([*("| " + " | ".join(line) + " |" for line in lines), "", *(f"- {n}" for n in self.notes)])
