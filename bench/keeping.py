"""What it takes to replace one day, to delete one user, and to compact and copy a year of daily files."""

import argparse
import os
import random
import shutil
from collections.abc import Callable
from pathlib import Path
from statistics import median

from harness import Table, build, recordmill, scratch, shard_files
from inputs import MB
from steps import save

FEATURES = {
    "id": "int64",
    "user": "string",
    "time": {"type": "timestamp", "unit": "s"},
    "country": "string",
    "price": "float32",
    "items": {"dtype": "int64", "sequence_rank": 1},
    "text": "string",
}


def define(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--days", type=int, default=365)
    parser.add_argument("--megabytes", type=int, default=20, help="of each day")


def first_day(megabytes: int) -> bytes:
    """Returns events whose users' names hold the text DAY."""
    r, lines, size = random.Random(31), list[str](), 0
    words = ["".join(r.choices("etaoinshrdlu", k=r.randint(2, 9))) for _ in range(5000)]
    while size < megabytes * MB:
        items = [r.randrange(100_000) for _ in range(r.randint(1, 12))]
        lines.append(
            f'{{"id": {len(lines)}, "user": "uDAY-{r.randrange(9000)}", "time": {1_700_000_000 + len(lines)}, '
            f'"country": "{r.choice(words[:40])}", "price": {r.uniform(1, 500):.2f}, "items": {items}, '
            f'"text": "{" ".join(r.choices(words, k=r.randint(5, 60)))}"}}\n'
        )
        size += len(lines[-1])
    return "".join(lines).encode()


def write_days(folder: Path, events: bytes, days: int) -> list[Path]:
    """Only the first few days have users of their own. The others are one file under many names, to spare memory."""
    folder.mkdir()
    paths = [folder / f"{day:03}.jsonl" for day in range(days)]
    for day, path in enumerate(paths):
        if day <= 16:
            path.write_bytes(events.replace(b"DAY", b"%03d" % day))
        else:
            os.link(paths[16], path)
    return paths


def run(options: argparse.Namespace, table: Table) -> None:
    def compare(job: str, against: str, turn: Callable[[int], tuple[float, float]]) -> None:
        turns = [turn(number) for number in range(options.runs)]
        ratio = median(own / other for own, other in turns)
        table.add({"job": job, "s": median(own for own, _ in turns), "against": against, "times the other": ratio})

    with scratch(options.data) as folder:
        days = write_days(folder / "days", first_day(options.megabytes), options.days)
        spec, year = save(folder / "spec.yaml", {"input": {"paths": "days"}, "features": FEATURES}), folder / "year"
        table.add({"job": "the first sync", "s": build(spec, year, "--sync").seconds})

        def replace(number: int) -> tuple[float, float]:
            day = days[3 * number % 16]
            day.write_bytes(day.read_bytes().replace(b'"id": 1,', b'"id": 2,'))
            own = recordmill(f"--spec={spec}", f"--output={year}", "--sync")
            return own.seconds, build(spec, folder / "day", f"--input={day}").seconds

        def delete(number: int) -> tuple[float, float]:
            own = recordmill("delete", year, f'--where=user == "u{number % 16:03}-{number}"')
            rewrite = build(spec, folder / "day", f"--input={shard_files(year)[0]}")
            return own.seconds, recordmill("verify", year).seconds + rewrite.seconds

        compare("replacing one day", "that day alone", replace)
        compare("deleting one user", "verify and one shard", delete)
        table.add({"job": "a snapshot", "s": recordmill("snapshot", year, folder / "frozen").seconds})
        shutil.rmtree(folder / "frozen")
        table.add({"job": "compact", "s": recordmill("compact", year).seconds})
        compare("replacing one day after compact", "that day alone", replace)
    table.notes.append(f"{options.days} days of {options.megabytes} MB. A ratio is the median of {options.runs} turns.")
