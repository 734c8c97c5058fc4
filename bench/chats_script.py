"""The script for chats: orjson, apply_chat_template in batches, TensorFlow's writer, a process a core."""

import multiprocessing
import sys
import time
from pathlib import Path
from typing import Any

import orjson
import pool
import tensorflow as tf
from inputs import CORES
from transformers import PreTrainedTokenizerFast

BATCH = 256
tokenizer: Any


def write(source: Path, core: int, folder: str) -> None:
    size = source.stat().st_size
    lines = pool.load("text", source, range(size * core // CORES, size * (core + 1) // CORES)).splitlines()
    with tf.io.TFRecordWriter(f"{folder}/part-{core:05}") as writer:
        for start in range(0, len(lines), BATCH):
            chats = [orjson.loads(line)["messages"] for line in lines[start : start + BATCH]]
            for ids in tokenizer.apply_chat_template(chats, return_dict=True)["input_ids"]:
                example = tf.train.Example()
                example.features.feature["tokens"].int64_list.value.extend(ids)
                writer.write(example.SerializeToString())


if __name__ == "__main__":
    for request in sys.stdin:
        model, source, folder = request.rstrip("\n").split("\t")
        tokenizer = PreTrainedTokenizerFast.from_pretrained(model)
        began = time.perf_counter()
        with multiprocessing.get_context("fork").Pool(CORES) as workers:
            workers.starmap(write, [(Path(source), core, folder) for core in range(CORES)])
        print(time.perf_counter() - began, flush=True)
