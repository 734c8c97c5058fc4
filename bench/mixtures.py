"""What sources cost together against apart, and what mix adds to a build that tokenizes."""

import argparse
from pathlib import Path
from statistics import median

import pyarrow.csv
import pyarrow.json
import pyarrow.parquet
from harness import BENCH, BUILD, Table, build, scratch
from inputs import MB
from peers import install
from steps import Spec, duplicates, save

SOURCES: dict[str, Spec] = {
    "web": {"paths": "web.jsonl"},
    "books": {"paths": "books.parquet"},
    "faq": {"paths": "faq.csv"},
}


def define(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--corpus", type=Path, help="JSONL with id and text, in place of made-up words")


def write_sources(folder: Path, corpus: Path) -> None:
    """Deals a corpus to three formats, 3 to 1 to 1."""
    lines = corpus.read_bytes().splitlines(keepends=True)
    fifth = len(lines) // 5
    (folder / "web.jsonl").write_bytes(b"".join(lines[2 * fifth :]))
    table = pyarrow.json.read_json(corpus, pyarrow.json.ReadOptions(block_size=32 * MB)).select(["id", "text"])
    pyarrow.parquet.write_table(table[:fifth], folder / "books.parquet", row_group_size=1000)
    pyarrow.csv.write_csv(table[fifth : 2 * fifth], folder / "faq.csv")


def compare(options: argparse.Namespace, folder: Path, spec: Spec, others: list[Spec]) -> dict[str, float]:
    """Takes turns between a spec and those that it is measured against, whose times add up."""

    def seconds(own: Spec) -> float:
        return build(save(folder / "spec.yaml", own), folder / "out").seconds

    turns = [(seconds(spec), sum(map(seconds, others))) for _ in range(options.runs)]
    return {"s": median(own for own, _ in turns), "times the other": median(own / other for own, other in turns)}


def run(options: argparse.Namespace, table: Table) -> None:
    install("make", "-C", str(BENCH.parent), "build/models/.done")
    tokens = {"type": "tokens", "from": "text", "tokenizer": str(BUILD.parent / "models/gpt2")}
    kinds = {"text": {"id": "int64", "text": "string"}, "tokens": {"id": "int64", "tokens": tokens}}
    with scratch(options.data) as folder:
        if not options.corpus:
            duplicates(folder, 1)
        write_sources(folder, options.corpus or folder / "corpus.jsonl")
        for kind, features in kinds.items():
            together = {"input": {"sources": SOURCES}, "features": features}
            apart = [{"input": source, "features": features} for source in SOURCES.values()]
            table.add(
                {"job": f"three sources of {kind}", "against": "each apart"} | compare(options, folder, together, apart)
            )
        for repeats in (1, 2):
            mix = {"by": "_source", "weights": {"web": 70, "books": 20, "faq": 10}, "size": "size(tokens)"}
            mixed = together | {"steps": [{"mix": mix | {"max_repeats": repeats}}]}
            job = {"job": f"mix with max_repeats: {repeats}", "against": "no mix"}
            table.add(job | compare(options, folder, mixed, [together]))
    table.notes.append(f"The median of {options.runs} turns.")
