"""What other programs write, taken as input; and the snippet that a build prints."""

import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import tensorflow_datasets as tfds
from harness import ROOT, build, cat, recordmill


@pytest.mark.parametrize("spec", sorted((ROOT / "specs").glob("*.yaml")), ids=lambda path: path.stem)
def test_a_datasets_own_spec_reshards_it(spec, tmp_path):
    first = build(spec, tmp_path / "first").folder
    again = build(first / "spec.yaml", tmp_path / "again", f"--input={first}", "--num_shards=2").folder
    assert cat(again) == cat(first) != []


def test_a_folder_that_tfds_wrote_keeps_its_features_and_splits(tmp_path):
    features = tfds.features.FeaturesDict(
        {
            "label": tfds.features.ClassLabel(names=["cat", "dog"]),
            "image": tfds.features.Image(shape=(2, 2, 1)),
            "rows": tfds.features.Sequence(tfds.features.Sequence(np.int32)),
        }
    )
    record = {"label": "dog", "image": np.zeros((2, 2, 1), np.uint8), "rows": [[1], [2, 3]]}
    splits = {"train": [(0, record)], "test": [(0, record), (1, record)]}
    builder = tfds.dataset_builders.store_as_tfds_dataset("pets", "1.0.0", features, splits, data_dir=tmp_path)
    (tmp_path / "s.yaml").write_text(recordmill("infer", builder.data_dir))
    records = cat(build(tmp_path / "s.yaml", tmp_path / "out").folder, "--split=test")
    assert [(r["label"], r["rows"]) for r in records] == [("dog", [[1], [2, 3]])] * 2


def test_parquet_text_must_be_utf8_and_int96_has_one_unit(mill):
    texts = pa.array([b"a", b"\xff", b"c"]).view(pa.string())
    table = pa.table({"s": texts, "t": pa.array([10**15, 0, 10**17], pa.timestamp("us"))})
    pq.write_table(table, mill.folder / "a.parquet", use_deprecated_int96_timestamps=True)
    features = {"s": "string", "t": "int64"}
    strict = build(mill.write_spec(features, "a.parquet"), mill.folder / "strict", "--max_bad_records=2")
    assert cat(strict.folder) == [{"s": "a", "t": 10**18}]
    features = {"s": "bytes", "t": {"type": "timestamp", "unit": "us"}}
    loose = build(mill.write_spec(features, "a.parquet"), mill.folder / "loose")
    assert [r["t"] for r in cat(loose.folder)] == [10**15, 0, 10**17]


@pytest.mark.parametrize("flags", [[], ["--compression=gzip"]])
def test_the_snippet_loads_a_name_of_tfds_own_from_a_folder_with_brackets(tmp_path, flags):
    (tmp_path / "a.jsonl").write_text('{"x": 1}\n{"x": 2}\n')
    spec = {"name": "mnist", "input": {"paths": "a.jsonl"}, "features": {"x": "int64"}}
    (tmp_path / "s.yaml").write_text(json.dumps(spec))
    summary = recordmill(f"--spec={tmp_path}/s.yaml", f"--output={tmp_path}/run[1]*/mnist/1.0.0", *flags)
    names = {}
    exec(summary.partition("Load it in Python:\n")[2].replace("  ", ""), names)
    assert len(list(names["ds"])) == 2
