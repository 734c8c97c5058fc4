"""The tuned script for tokens: orjson, an engine that encodes in batches, TensorFlow's writer, a process a core."""

import multiprocessing
import sys
import time
from collections.abc import Callable
from pathlib import Path

import gigatoken
import orjson
import pool
import tensorflow as tf
import tokenizers
from inputs import CORES

BATCH = 256
ids_of: Callable[[list[str]], list[list[int]]]


def choose(engine: str, file: str) -> Callable[[list[str]], list[list[int]]]:
    if engine == "gigatoken":
        giga = gigatoken.Tokenizer.from_json(Path(file).read_bytes())
        return lambda texts: giga.encode_batch_list(texts, parallel=False)
    compiled = tokenizers.Tokenizer.from_file(file).compile()  # type: ignore[attr-defined]  # new in 1.0
    return lambda texts: [each.ids for each in compiled.encode_batch(texts)]


def write(source: Path, core: int, folder: str) -> None:
    size = source.stat().st_size
    lines = pool.load("text", source, range(size * core // CORES, size * (core + 1) // CORES)).splitlines()
    with tf.io.TFRecordWriter(f"{folder}/part-{core:05}") as writer:
        for start in range(0, len(lines), BATCH):
            documents = [orjson.loads(line) for line in lines[start : start + BATCH]]
            for document, ids in zip(documents, ids_of([each["text"] for each in documents]), strict=True):
                example = tf.train.Example()
                out = example.features.feature
                out["id"].int64_list.value.append(document["id"])
                out["tokens"].int64_list.value.extend(ids)
                writer.write(example.SerializeToString())


if __name__ == "__main__":
    for request in sys.stdin:
        task, source, folder = request.rstrip("\n").split("\t")
        ids_of = choose(*task.split(" ", 1))
        began = time.perf_counter()
        with multiprocessing.get_context("fork").Pool(CORES) as workers:
            workers.starmap(write, [(Path(source), core, folder) for core in range(CORES)])
        print(time.perf_counter() - began, flush=True)
