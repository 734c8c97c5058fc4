"""Quantiles are NumPy's, scales by key are pandas', and hashes are TensorFlow's."""

import base64
import hashlib
import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest
import tensorflow as tf
from harness import cat
from loading import load
from samples import DATA


def bounds_of(values, quantiles):
    # Each share lies between two ranks, where no rounding can choose the wrong one.
    shares = [(-(-k * len(values) // quantiles) - 0.5) / len(values) for k in range(1, quantiles)]
    return np.quantile(values, shares, method="inverted_cdf")


@pytest.mark.parametrize("quantiles", [2, 64, 1000])
def test_quantiles(mill, quantiles):
    r, rows = np.random.default_rng(quantiles), 60_001
    columns = {
        "normal": r.normal(size=rows),
        "few": r.integers(-2, 3, rows),
        "mostly_zero": np.where(r.random(rows) < 0.7, 0, r.lognormal(0, 9, rows)),
        "close_ids": 2**62 + r.integers(0, 50_000, rows),
        "any_bits": r.integers(0, 2**64, rows, dtype=np.uint64),
    }
    pyarrow.parquet.write_table(pa.table(columns), mill.folder / "rows.parquet")
    features = dict.fromkeys(columns, {"dtype": "int64", "buckets": {"quantiles": quantiles}})
    folder = mill.build_spec(input={"paths": "rows.parquet"}, features=features).folder
    records, learned = cat(folder), json.loads((folder / "learned.json").read_text())["features"]
    for name, values in columns.items():
        bounds = bounds_of(values, quantiles)
        assert learned[name]["bounds"] == bounds.tolist()
        assert [record[name] for record in records] == np.searchsorted(bounds, values, "right").tolist()


def test_scales_by_key(mill):
    r = np.random.default_rng(1)
    frame = pd.DataFrame({"key": r.zipf(1.3, 20_000), "x": r.normal(50, 9, 20_000)})
    mill.write_records(frame.to_dict("records"))
    scaled = {m: {"dtype": "float32", "from": "x", "scale": {"method": m, "by": "key"}} for m in ("z_score", "min_max")}
    got = pd.DataFrame(cat(mill.build_spec(features={"key": "uint64"} | scaled).folder))
    by_key = frame.groupby("key").x

    def figure(name, **options):
        return by_key.transform(name, **options).where(by_key.transform("nunique") > 1, frame.x.agg(name, **options))

    np.testing.assert_allclose(got.z_score, (frame.x - figure("mean")) / figure("std", ddof=0), atol=1e-6)
    np.testing.assert_allclose(got.min_max, (frame.x - figure("min")) / (figure("max") - figure("min")), atol=1e-6)


def test_hashes_of_any_bytes(mill):
    r = np.random.default_rng(1)
    texts = [r.bytes(size) for size in [*range(300), 511, 512, 513, 4096, 100_000]]
    counts = [1, 3, 1000, 2**32 + 1, 2**63 - 1]
    features = {f"h{n}": {"dtype": "int64", "value": f"hash_bucket(s, {n})"} for n in counts}
    features |= {"s": {"dtype": "bytes", "parse": "base64"}, "digest": {"dtype": "string", "value": "sha256(s)"}}
    records = cat(mill.build(features, [{"s": base64.b64encode(text).decode()} for text in texts]).folder)
    for n in counts:
        assert [record[f"h{n}"] for record in records] == tf.strings.to_hash_bucket_fast(texts, n).numpy().tolist()
    assert [record["digest"] for record in records] == [hashlib.sha256(text).hexdigest() for text in texts]


def test_criteo_ids(recipe):
    counts, words = [f"I{i}" for i in range(1, 14)], [f"C{i}" for i in range(1, 27)]

    def read(name, columns):
        frame = pd.read_csv(DATA / f"criteo/{name}.tsv.gz", sep="\t", names=columns, dtype=str, keep_default_na=False)
        frame[counts] = frame[counts].replace("", "-1").astype(int)
        frame[words] = tf.strings.to_hash_bucket_fast(frame[words].to_numpy(), 100_000).numpy()
        return frame

    folder = recipe("criteo_ids")
    got = {split: pd.DataFrame(load(folder, split)) for split in ("train", "validation", "test")}
    labelled = read("train", ["label", *counts, *words])
    in_train = pd.MultiIndex.from_frame(labelled[words]).isin(pd.MultiIndex.from_frame(got["train"][words]))
    sources = {"train": labelled[in_train], "validation": labelled[~in_train], "test": read("test", counts + words)}
    for split, rows in sources.items():
        assert len(rows) > 0
        assert got[split][words].to_numpy().tolist() == rows[words].to_numpy().tolist()
        for name in counts:
            bounds = bounds_of(sources["train"][name].to_numpy(), 100)
            assert got[split][name].tolist() == np.searchsorted(bounds, rows[name], "right").tolist()
