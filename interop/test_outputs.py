"""Parquet and Megatron's files, in the hands of their readers."""

import json
import math
import subprocess
from pathlib import Path

import datasets
import duckdb
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import tensorflow as tf
from harness import ROOT, build, cat, recordmill
from samples import DATA, jsonl
from tokenizers import Tokenizer

FEATURES = {
    "z": "float64",
    "half": "float16",
    "big": "uint64",
    "small": {"dtype": "int8", "optional": True},
    "label": {"type": "class_label", "names": ["no", "yes"]},
    "grid": {"dtype": "float32", "shape": [2, 2], "encoding": "zlib"},
    "turns": {
        "sequence_rank": 1,
        "optional": True,
        "features": {"who": "string", "ids": {"dtype": "int32", "sequence_rank": 1}},
    },
}
ROWS = [
    {"z": 0.1, "half": 1.5, "big": 2**64 - 1, "small": -3, "label": 1, "grid": [[1, 2], [3, 4]], "turns": []},
    {"z": math.inf, "half": -2, "big": 0, "small": None, "label": 0, "grid": [[0, 0], [0, 1]], "turns": None},
    {"z": 1e300, "half": 0, "big": 7, "small": 5, "label": 0, "grid": [[5, 6], [7, 8]]}
    | {"turns": [{"who": "é", "ids": [1, 2]}, {"who": "", "ids": []}]},
]


@pytest.mark.parametrize("compression", ["snappy", "zstd", "gzip", "none"])
def test_every_reader_gets_the_values_in_their_dtypes(mill, compression):
    folder = mill.build(FEATURES, ROWS, container="parquet", compression=compression).folder
    shard = folder / "sample-train-00000-of-00001.parquet"
    table = pq.read_table(shard)
    assert table.to_pylist() == ROWS
    assert table.schema.types[:4] == [pa.float64(), pa.float16(), pa.uint64(), pa.int8()]
    assert duckdb.read_parquet(str(shard)).fetchall() == [tuple(row.values()) for row in ROWS]
    assert duckdb.sql(f"select z from '{shard}' where big > 100 or small = 5").fetchall() == [(0.1,), (1e300,)]
    assert pd.read_parquet(shard)["z"].tolist() == [row["z"] for row in ROWS]
    loaded = datasets.load_dataset(str(folder), split="train", cache_dir=str(mill.folder / "cache"))
    assert list(loaded) == ROWS
    assert loaded.features["label"].names == ["no", "yes"]


@pytest.mark.parametrize("name", ["images", "coco", "census", "episodes", "squad", "librispeech"])
def test_datasets_loads_a_recipe_with_its_splits_labels_and_images(recipe, tmp_path, name):
    folder = recipe(name, "--container=parquet")
    loaded = datasets.load_dataset(str(folder), cache_dir=str(tmp_path))
    splits = json.loads((folder / "manifest.json").read_text())["splits"]
    assert {split: len(list(rows)) for split, rows in loaded.items()} == {s["name"]: s["records"] for s in splits}
    if "image" in loaded["train"].features:
        assert loaded["train"][0]["image"].size[0] > 0


def test_every_recipe_converts_to_parquet_and_back(recipe, tmp_path):
    for name in sorted(spec.stem for spec in (ROOT / "specs").glob("*.yaml")):
        original, table, back = recipe(name), tmp_path / name, tmp_path / f"{name}_back"
        build(original / "spec.yaml", table, f"--input={original}", "--container=parquet")
        build(table / "spec.yaml", back, f"--input={table}")
        assert cat(back) == cat(table) == cat(original), name


@pytest.mark.parametrize(("model", "dtype_code"), [("gpt2", 8), ("xlm-roberta-base", 4)])
def test_megatron_reads_a_shard_and_writes_the_same_bytes(mill, model, dtype_code):
    path = ROOT / "build/models" / model / "tokenizer.json"
    tokenizer, records = Tokenizer.from_file(str(path)), jsonl(DATA / "articles/articles.jsonl")
    features = {"tokens": {"type": "tokens", "from": "text", "tokenizer": str(path)}}
    folder = mill.build(features, records, container="megatron").folder
    shard, copy = folder / "sample-train-00000-of-00001", mill.folder / "copy"
    script = [ROOT / "build/loaders/bin/python", ROOT / "interop/with_megatron.py"]
    printed = subprocess.check_output([*script, shard, copy, str(tokenizer.get_vocab_size())], text=True)
    assert json.loads(printed.splitlines()[-1]) == [tokenizer.encode(record["text"]).ids for record in records]
    for extension in ".bin", ".idx":
        assert Path(f"{shard}{extension}").read_bytes() == Path(f"{copy}{extension}").read_bytes()
    assert Path(f"{shard}.idx").read_bytes()[17] == dtype_code


def test_inspect_and_diff_take_bare_files(tmp_path):
    for name, numbers in {"a": [1, 2, 3], "b": [10, 20]}.items():
        with tf.io.TFRecordWriter(str(tmp_path / f"{name}.tfrecord"), "GZIP") as writer:
            for number in numbers:
                example = tf.train.Example()
                example.features.feature["n"].int64_list.value.append(number)
                writer.write(example.SerializeToString())
    report = json.loads(recordmill("inspect", tmp_path / "*.tfrecord", "--json", f"--html={tmp_path}/r.html"))
    assert [(shard["name"], shard["records"]) for shard in report["splits"][0]["shards"]] == [
        ("a.tfrecord", 3),
        ("b.tfrecord", 2),
    ]
    assert report["features"][0]["total"]["values"]["max"] == 20
    assert "b.tfrecord" in recordmill("diff", tmp_path / "a.tfrecord", tmp_path / "b.tfrecord")
