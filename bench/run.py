"""Recordmill's benchmarks. Each prints a Markdown table and saves it as JSON. $RECORDMILL names the binary."""

import argparse
import json
import sys
import tempfile
import time
from pathlib import Path

import chats
import cleaning
import cliffs
import containers
import everyday
import exchange
import functions
import growth
import keeping
import libraries
import limits
import memory
import mixtures
import photos
import shortcuts
import soak
import speed
import steps
import tenfold
import tokens
import topics
from harness import BUILD, Table, hardware, note

COMMANDS = {
    "speed": speed,
    "everyday": everyday,
    "steps": steps,
    "tokens": tokens,
    "chats": chats,
    "mixtures": mixtures,
    "cleaning": cleaning,
    "keeping": keeping,
    "containers": containers,
    "photos": photos,
    "functions": functions,
    "exchange": exchange,
    "topics": topics,
    "cliffs": cliffs,
    "libraries": libraries,
    "shortcuts": shortcuts,
    "memory": memory,
    "growth": growth,
    "tenfold": tenfold,
    "limits": limits,
    "soak": soak,
}


def parse(args: list[str]) -> argparse.Namespace:
    ram = Path("/dev/shm") if Path("/dev/shm").is_dir() else Path(tempfile.gettempdir())
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    for name, module in COMMANDS.items():
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        command.add_argument("--data", type=Path, default=ram / "recordmill-bench", help="for inputs and outputs")
        command.add_argument("--json", type=Path, default=BUILD / f"{name}.json", help="where to save the results")
        module.define(command)
    return parser.parse_args(args if args and args[0] in [*COMMANDS, "-h", "--help"] else ["speed", *args])


def main() -> int:
    options, table, began = parse(sys.argv[1:]), Table(), time.monotonic()
    options.data = options.data.resolve()
    for folder in options.data, options.json.parent, BUILD:
        folder.mkdir(parents=True, exist_ok=True)
    try:
        COMMANDS[options.command].run(options, table)
    except KeyboardInterrupt:
        table.failed = True
        table.notes.append("Interrupted: these are the rows that were finished.")
    table.notes.append(f"Measured on {hardware()}, with the files under {options.data.parent}.")
    print(table.markdown())
    options.json.write_text(json.dumps({"arguments": sys.argv[1:], "rows": table.rows, "notes": table.notes}, indent=1))
    note(f"Saved {options.json} after {time.monotonic() - began:.0f} s.")
    return int(table.failed)


if __name__ == "__main__":
    sys.exit(main())
