"""What each shortcut in the code gains: Recordmill against a build of itself that lacks that one."""

import argparse
import json
import re
import tarfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from everyday import write_inputs
from harness import BENCH, BUILD, RECORDMILL, Failure, Table, add_selection, build, scratch
from inputs import SEED, spec_for, workload_file, write_spec
from peers import install
from photos import made_up, write_photos
from steps import Spec, criteo, duplicates, save

# A job writes its input to a folder, and returns a spec with the flags to build it.
Job = Callable[[argparse.Namespace, Path], tuple[Path, list[str]]]
GROUPS: dict[str, Any] = {"sequence_rank": 1, "features": {"n": "int64", "name": "string"}}


def workload(name: str, form: str) -> Job:
    return lambda options, _: (spec_for(workload_file(options.data, name, form, 250), name), [])


def trips(name: str) -> Job:
    return lambda _, folder: (write_inputs(folder, 1_000_000)[folder / name], [])


def tokens(options: argparse.Namespace, folder: Path) -> tuple[Path, list[str]]:
    if not options.corpus:
        duplicates(folder, 1)
    corpus = (options.corpus or folder / "corpus.jsonl").resolve()
    ids = {"type": "tokens", "from": "text", "tokenizer": str(BUILD.parent / "models" / "gpt2")}
    return write_spec(folder / "spec.yaml", str(corpus), {"ids": ids}), []


def bad_records(_: argparse.Namespace, folder: Path) -> tuple[Path, list[str]]:
    (folder / "rows.jsonl").write_text('{"id": "12x45", "name": "some name"}\n' * 10**6 + '{"id": 1, "name": "good"}')
    return write_spec(folder / "spec.yaml", "rows.jsonl", {"id": "int64", "name": "string"}), ["--max_bad_records=100%"]


def clicks(_: argparse.Namespace, folder: Path) -> tuple[Path, list[str]]:
    return save(folder / "spec.yaml", criteo(folder, 0.4)), []


def thumbnails(_: argparse.Namespace, folder: Path) -> tuple[Path, list[str]]:
    write_photos(folder / "photos", [made_up(np.random.default_rng(SEED))], 32, 32, 500)
    with tarfile.open(folder / "photos.tar", "w") as tar:
        for copy in range(100):
            tar.add(folder / "photos", str(copy))
    features = {"name": "string", "image": {"type": "image", "from": "content", "check": "header"}}
    return write_spec(folder / "spec.yaml", "photos.tar", features), []


def computing(feature: dict[str, Any]) -> Job:
    """The feature may name a text s, a list of numbers xs, and two lists of groups, a and b."""

    def job(_: argparse.Namespace, folder: Path) -> tuple[Path, list[str]]:
        with (folder / "rows.jsonl").open("w") as out:
            for i in range(300_000):
                groups = [{"n": i + k, "name": f"item {k}"} for k in range(4)]
                row = {"s": f"user {i}", "xs": [i % 97 + k / 4 for k in range(16)], "a": groups[:3], "b": groups[3:]}
                print(json.dumps(row), file=out)
        numbers = {"dtype": "float32", "sequence_rank": 1}
        read: Spec = {"s": {"dtype": "string"}, "xs": numbers, "a": GROUPS, "b": GROUPS}
        named = re.findall(r"\w+", feature["value"])
        features = {name: keys | {"store": False} for name, keys in read.items() if name in named}
        return write_spec(folder / "spec.yaml", "rows.jsonl", features | {"result": feature}), []

    return job


@dataclass
class Shortcut:
    """Putting `off` in place of `on` in a file under internal/ switches the shortcut off."""

    file: str
    on: str
    off: str
    job: Job

    def build_without(self, folder: Path) -> str:
        source, changed, binary = BENCH.parent / "internal" / self.file, folder / "changed.go", folder / "without"
        if source.read_text().count(self.on) != 1:
            raise Failure(f"{self.file} does not have {self.on!r} once")
        changed.write_text(source.read_text().replace(self.on, self.off))
        (folder / "overlay.json").write_text(json.dumps({"Replace": {str(source): str(changed)}}))
        install("go", "build", f"-overlay={folder / 'overlay.json'}", "-ldflags=-s -w", f"-o={binary}", "../pipeline")
        return str(binary)


SHORTCUTS = {
    "plain_tar_headers": Shortcut(
        "storage/archive/tar_members.go", "plainEntry(headers)", "plainEntry(headers[:0])", thumbnails
    ),
    "shared_turns": Shortcut("engine/read/small_files.go", "if most < 2 ||", "if true ||", thumbnails),
    "plain_paths": Shortcut("storage/paths.go", "filepath.Separator == '/'", "false", thumbnails),
    "plain_inputs": Shortcut("engine/settings/inputs.go", "input.Partial", "true", thumbnails),
    "spinning": Shortcut("engine/read/range.go", "300 * time.Microsecond", "0", workload("embed", "gzip")),
    "int_rows": Shortcut("rules/record/numbers.go", "case depth+2 == l.end", "case false", workload("text", "plain")),
    "parquet_int_rows": Shortcut(
        "sources/internal/parquet/nested.go", "!b.assembleIntRows(tape, n)", "true", workload("text", "parquet")
    ),
    "plain_times": Shortcut("rules/record/times.go", "values.PlainTime(text, r.unit)", "0, false", trips("trips.csv")),
    "one_reading": Shortcut("rules/record/converter.go", "c.isFinal(fault, text)", "false", bad_records),
    "hash_bucket_loop": Shortcut("rules/expr/loops.go", " own.hashes,", "", clicks),
    "sha256_loop": Shortcut(
        "rules/expr/loops.go", " own.hashes,", "", computing({"dtype": "string", "value": "sha256(s)"})
    ),
    "sum_loop": Shortcut(
        "rules/expr/loops.go", " own.totals,", "", computing({"dtype": "float32", "value": "sum(xs)"})
    ),
    "mean_loop": Shortcut(
        "rules/expr/loops.go", " own.totals,", "", computing({"dtype": "float32", "value": "mean(xs)"})
    ),
    "join_loop": Shortcut("rules/expr/loops.go", " own.joinedLists,", "", computing(GROUPS | {"value": "a + b"})),
    "prefetch": Shortcut("rules/tokenizer/lookup.go", "touched += pair[0].key.low", "_ = pair", tokens),
    "merging_in_step": Shortcut("rules/tokenizer/lookup.go", "== mostMissed", "== 1", tokens),
    "word_masks": Shortcut("rules/tokenizer/blocks.go", "if start+blockBytes", "if false && start+blockBytes", tokens),
}


def define(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--runs", type=int, default=15)
    parser.add_argument("--corpus", type=Path, help="JSONL with text, in place of made-up words")
    add_selection(parser, "--cases", list(SHORTCUTS))


def run(options: argparse.Namespace, table: Table) -> None:
    install("make", "-C", str(BENCH.parent), "build/models/.done")
    for name in options.cases:
        with scratch(options.data) as folder:
            (spec, flags), other = SHORTCUTS[name].job(options, folder), SHORTCUTS[name].build_without(folder)
            turns = [
                [build(spec, folder / "out", *flags, binary=binary).seconds for binary in (RECORDMILL, other)]
                for _ in range(options.runs)
            ]
        row = {"shortcut": name, "s": median(own for own, _ in turns)}
        row["times as long without"] = median(without / own for own, without in turns)
        table.add(row | {"turns won": sum(own < without for own, without in turns)})
    table.notes.append(f"The median of {options.runs} turns.")
