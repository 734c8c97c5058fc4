"""Text to token ids against a tuned script, with each of two engines. Every id is compared."""

import argparse
import sys
from pathlib import Path
from statistics import median

from compare import check_same, examples
from harness import BENCH, BUILD, Table, add_selection, build, scratch, shard_files
from inputs import MB
from peers import Peer, install, python
from steps import duplicates, save

MODELS = ["gpt2", "roberta-base", "bert-base-uncased", "t5-small", "xlm-roberta-base", "SmolLM2-135M-Instruct"]
# It is several times as fast as the version that transformers, and so the tests, can use.
TOKENIZERS = "tokenizers==1.0.1"
# gigatoken refuses SmolLM2, whose vocabulary lacks some bytes.
BYTE_LEVEL = ["gpt2"]


def define(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--corpus", type=Path, help="JSONL with id and text, in place of made-up words")
    add_selection(parser, "--models", MODELS)


def race(options: argparse.Namespace, folder: Path, corpus: Path, model: str, script: Peer) -> dict[str, object]:
    out, theirs, file = folder / "out", folder / "peer", BUILD.parent / "models" / model / "tokenizer.json"
    tokens = {"type": "tokens", "from": "text", "tokenizer": str(file), "special_in_text": "token"}
    features = {"id": "int64", "tokens": tokens}
    spec = save(folder / "spec.yaml", {"input": {"paths": str(corpus)}, "features": features})
    peers = {}  # They go first, since the script takes a core while it starts.
    for engine in ["gigatoken"] * (model in BYTE_LEVEL) + ["tokenizers"]:
        peers[f"{engine} s"] = median(script.convert(f"{engine} {file}", corpus, theirs) for _ in range(options.runs))
    runs = [build(spec, out) for _ in range(options.runs)]
    own = median(run.seconds for run in runs)
    check_same(examples(shard_files(out)), theirs.glob("part-*"))
    row = {"model": model, "MB": corpus.stat().st_size / MB, "s": own, "peak MiB": max(run.peak_mib for run in runs)}
    return row | peers | {"times as fast as the faster": min(peers.values()) / own}


def run(options: argparse.Namespace, table: Table) -> None:
    library = BUILD / TOKENIZERS.replace("==", "-")
    pip = [sys.executable, "-m", "pip", "install", "--no-deps", f"--target={library}"]
    install(*pip, TOKENIZERS, once=library / ".done")
    install("make", "-C", str(BENCH.parent), "build/models/.done")
    alone = {"PYTHONPATH": str(library), "TOKENIZERS_PARALLELISM": "false", "RAYON_NUM_THREADS": "1"}
    script = Peer(python("tokens_script.py"), "", env=alone)
    script.start("tokens")
    try:
        with scratch(options.data) as folder:
            if not options.corpus:
                duplicates(folder, 1)
            corpus = (options.corpus or folder / "corpus.jsonl").resolve()
            for model in options.models:
                table.add(race(options, folder, corpus, model, script))
    finally:
        script.stop()
    table.notes.append(f"The median of {options.runs} runs. Only Recordmill's time includes loading the tokenizer.")
