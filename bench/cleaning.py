"""Near-duplicates against rensa, rules against datatrove, and exclude against a plain build; then tenfold."""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path
from statistics import median

import numpy as np
from harness import BENCH, BUILD, RECORDMILL, Run, Table, add_selection, build, recordmill, scratch
from inputs import MB, SEED
from peers import install
from steps import Spec, duplicates, save

PEERS = ["rensa==0.5.0", "datatrove==0.10.1", "spacy==3.8.21", "orjson==3.13.0", "regex"]
PLAIN: Spec = {"features": {"id": "int64", "text": "string"}}
JOBS = ["near", "quality", "exclude", "copies", "chain"]


def define(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--corpus", type=Path, help="JSONL with id and text, in place of made-up words")
    parser.add_argument("--benchmark", type=Path, help="JSONL with question, in place of bits of the corpus")
    parser.add_argument("--no_peers", action="store_true", help="datatrove takes minutes")
    add_selection(parser, "--jobs", JOBS)


def peer(job: str, corpus: Path) -> tuple[float, set[int]]:
    venv = BUILD / "cleaning"
    install(sys.executable, "-m", "venv", str(venv), once=venv / ".made")
    install(str(venv / "bin/pip"), "install", *PEERS, once=venv / ".done")
    command = [str(venv / "bin/python"), str(BENCH / "cleaning_script.py"), job, str(corpus)]
    done = subprocess.run(command, capture_output=True, check=True, env=os.environ | {"RAYON_NUM_THREADS": "1"})
    result = json.loads(done.stdout)
    return result["seconds"], set(result["kept"])


def write_tenfold(corpus: Path, path: Path) -> None:
    """Each copy has its consonants rotated, so that it resembles no other."""
    records, letters = [json.loads(line) for line in corpus.read_bytes().splitlines()], "bcdfghlmnprstw"
    with path.open("w") as out:
        for copy in range(10):
            rotation = bytes.maketrans(letters.encode(), (letters[copy:] + letters[:copy]).encode())
            for record in records:
                text = record["text"].encode().translate(rotation).decode()
                print(json.dumps({"id": record["id"], "text": text}, ensure_ascii=False), file=out)


def write_questions(corpus: Path, path: Path) -> None:
    r, lines = np.random.default_rng(SEED), corpus.read_bytes().splitlines()
    with path.open("w") as out:
        for number in r.choice(len(lines), 1300):
            print(json.dumps({"question": " ".join(json.loads(lines[number])["text"].split()[49::-1])}), file=out)


def kept_ids(dataset: Path) -> set[int]:
    printed = subprocess.run([RECORDMILL, "cat", str(dataset)], capture_output=True, check=True).stdout
    return {json.loads(line)["id"] for line in printed.splitlines()}


def on_corpus(options: argparse.Namespace, folder: Path, job: str, spec: Path, corpus: Path) -> dict[str, object]:
    def timed(own: Path, source: Path) -> Run:
        return build(own, folder / "out", f"--input={source}")

    plain = save(folder / "plain.yaml", PLAIN)
    turns = [(timed(plain, corpus).seconds, timed(spec, corpus).seconds) for _ in range(options.runs)]
    seconds = median(own for _, own in turns)
    row: dict[str, object] = {"job": job, "MB": corpus.stat().st_size / MB, "s": seconds}
    row["times a plain build"] = median(own / other for other, own in turns)
    if job != "exclude" and not options.no_peers:
        ours, (their_seconds, theirs) = kept_ids(folder / "out"), peer(job, corpus)
        row |= {
            "times as fast": their_seconds / seconds,
            "% that both keep": 100 * len(ours & theirs) / max(len(ours | theirs), 1),
        }
    large = [timed(spec, folder / "tenfold.jsonl") for _ in range(options.runs)]
    row["tenfold takes"] = median(run.seconds for run in large) / seconds
    return row | {"its peak MiB": max(run.peak_mib for run in large)}


def one_cluster(folder: Path, job: str, spec: Path) -> dict[str, object]:
    """A million copies that differ in a word, or a million texts of which each resembles just its neighbours."""
    runs, words = [], [f"w{i:x}" for i in range(1_000_040)]
    for count in 100_000, 1_000_000:
        with (folder / "cluster.jsonl").open("w") as out:
            for i in np.random.default_rng(SEED).permutation(count).tolist():
                text = words[i : i + 40] if job == "chain" else [*words[-39:], words[i]]
                print(json.dumps({"id": i, "text": " ".join(text)}), file=out)
        runs.append(build(spec, folder / "out", f"--input={folder / 'cluster.jsonl'}"))
    kept = recordmill("cat", folder / "out", "--count").output.strip()
    row = {"job": f"{job} of 100,000; {kept} kept of ten times as many", "s": runs[0].seconds}
    return row | {"tenfold takes": runs[1].seconds / runs[0].seconds, "its peak MiB": runs[1].peak_mib}


def run(options: argparse.Namespace, table: Table) -> None:
    with scratch(options.data) as folder:
        if not options.corpus:
            duplicates(folder, 1)
        corpus = (options.corpus or folder / "corpus.jsonl").resolve()
        write_tenfold(corpus, folder / "tenfold.jsonl")
        write_questions(corpus, folder / "questions.jsonl")
        exclude = {
            "of": "text",
            "paths": str((options.benchmark or folder / "questions.jsonl").resolve()),
            "fields": "question",
        }
        specs = {
            "near": save(folder / "near.yaml", PLAIN | {"dedup": {"near": "text"}}),
            "quality": BENCH.parent / "specs/quality.yaml",
            "exclude": save(folder / "exclude.yaml", PLAIN | {"steps": [{"exclude": exclude}]}),
        }
        for job in options.jobs:
            table.add(
                on_corpus(options, folder, job, specs[job], corpus)
                if job in specs
                else one_cluster(folder, job, specs["near"])
            )
    table.notes.append(f"The median of {options.runs} turns. The peers and the single clusters run once.")
