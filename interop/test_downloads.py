"""Archives, arrays and saved datasets, as their own libraries write them. Infer's spec builds each."""

import datetime
import decimal
import io
import json
import shutil
import subprocess

import datasets
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet
import pytest
import soundfile
import webdataset
from harness import ROOT, build, cat, recordmill
from loading import load, png
from PIL import Image


def inferred(mill, *paths):
    spec = mill.folder / "inferred.yaml"
    spec.write_text(recordmill("infer", *(mill.folder / path for path in paths)))
    return build(spec, mill.folder / "inferred", "--overwrite").folder


@pytest.mark.parametrize("kind", ["zip", "tar", "gztar", "bztar", "xztar"])
@pytest.mark.parametrize("sample", ["images", "commands", "yolo", "tabular", "detection"])
def test_an_archive_gives_what_its_folder_does(mill, kind, sample):
    folder = ROOT / "examples/data" / sample
    wanted = cat(inferred(mill, folder))
    assert wanted and cat(inferred(mill, shutil.make_archive(mill.folder / "data", kind, folder))) == wanted


@pytest.mark.parametrize("dtype", ["?", "i1", "u1", ">i2", "<u2", ">u4", "<i8", ">u8", "<f2", "<f4", ">f4", ">f8"])
@pytest.mark.parametrize("order", ["C", "F"])
def test_arrays_in_any_byte_order_and_memory_order(mill, dtype, order):
    values = np.random.default_rng(1).integers(-100 * ("u" not in dtype), 120, (50, 2, 3, 4)).astype(dtype, order=order)
    np.save(mill.folder / "a.npy", values)
    assert [record["value"] for record in cat(inferred(mill, "a.npy"))] == values.tolist()
    np.savez_compressed(mill.folder / "a.npz", x=values, y=values[:, 0, 0, 0])
    assert cat(inferred(mill, "a.npz")) == [{"x": row, "y": row[0][0][0]} for row in values.tolist()]


def test_arrays_of_text_and_times(mill):
    np.savez(
        mill.folder / "a.npz", word=["mühle", "", "磨"], raw=[b"a", b"bc", b""], day=np.array([1, 2, "NaT"], "M8[D]")
    )
    assert cat(inferred(mill, "a.npz")) == [
        {"word": "mühle", "raw": "a", "day": 1},
        {"word": "", "raw": "bc", "day": 2},
        {"word": "磨", "raw": ""},
    ]


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"x": np.array([{}, None])}, "pickled"),
        ({"x": np.zeros(2, complex)}, "dtype"),
        ({"x": np.zeros(2), "y": np.zeros(3)}, "has 3 rows, and x has 2"),
    ],
)
def test_arrays_that_are_refused(mill, arrays, cause):
    np.savez(mill.folder / "a.npz", **arrays)
    with pytest.raises(AssertionError, match=cause):
        inferred(mill, "a.npz")


def test_mnists_layout(recipe, mill):
    path = ROOT / "examples/data/strokes/strokes.npz"
    arrays, guessed = np.load(path), inferred(mill, path)
    for split in "train", "test":
        pairs = list(zip(arrays[f"x_{split}"], arrays[f"y_{split}"], strict=True))
        assert load(recipe("arrays"), split) == [{"image": x[..., None].tolist(), "label": y} for x, y in pairs]
        assert load(guessed, split) == [{"x": x.tolist(), "y": y} for x, y in pairs]


@pytest.mark.parametrize("compression", ["uncompressed", "lz4", "zstd"])
def test_feather_gives_what_parquet_does(mill, compression):
    columns = {
        **{kind: pa.array([1, None, 3] * 999, kind) for kind in ["int8", "uint16", "int32", "uint64", "float32"]},
        "plain": np.arange(2997) / 4,
        "flag": [True, False, None] * 999,
        "text": pa.array(["é", None, ""] * 999, pa.large_string()),
        "raw": [b"\xff", b"", None] * 999,
        "kind": pa.array(["a", "b", "a"] * 999).dictionary_encode(),
        "when": pa.array([datetime.datetime(2026, 1, 2, 3, 4, 5)] * 2997, pa.timestamp("ms", "UTC")),
        "day": [datetime.date(2026, 1, 2)] * 2997,
        "price": [decimal.Decimal("-1.25")] * 2997,
        "vector": pa.array([[0.5, 1], [2, 3], [4, 5]] * 999, pa.list_(pa.float32(), 2)),
        "nested": [[[1], []], [], None] * 999,
        "items": [[{"n": 1, "s": "x"}], [], [{"n": 2, "s": ""}]] * 999,
        "pairs": pa.array([[("k", 1)], [], []] * 999, pa.map_(pa.string(), pa.int16())),
    }
    pyarrow.feather.write_feather(pa.table(columns), mill.folder / "a.feather", compression, chunksize=1000)
    pyarrow.parquet.write_table(pa.table(columns), mill.folder / "a.parquet")
    assert cat(inferred(mill, "a.feather")) == cat(inferred(mill, "a.parquet"))
    frame = pd.DataFrame({"n": [1, 2], "s": ["a", "b"]})
    frame.to_feather(mill.folder / "b.feather", compression=compression)
    assert cat(inferred(mill, "b.feather")) == frame.to_dict("records")


def test_hugging_faces_images_audio_and_class_names(mill):
    pixels, samples, sound = np.arange(18, dtype=np.uint8).reshape(2, 3, 3), np.arange(9, dtype=np.int16), io.BytesIO()
    soundfile.write(sound, samples, 8000, format="FLAC")
    features = {
        "image": datasets.Image(),
        "audio": datasets.Audio(decode=False),
        "label": datasets.ClassLabel(names=["7", "cat"]),
        "tags": datasets.List(datasets.ClassLabel(names=["O", "B"])),
    }
    row = {"image": {"bytes": png(pixels), "path": None}, "audio": {"bytes": sound.getvalue(), "path": "a.flac"}}
    rows = [row | {"label": 0, "tags": [1, 0]}, row | {"label": 1, "tags": []}]
    saved = datasets.Dataset(pa.Table.from_pylist(rows)).cast(datasets.Features(features))
    datasets.DatasetDict(train=saved, test=saved.select([1])).save_to_disk(mill.folder / "saved")
    saved.to_parquet(mill.folder / "a.parquet")
    for path in "a.parquet", "saved":
        folder = inferred(mill, path)
        assert load(folder)[0] == {"image": pixels.tolist(), "audio": samples.tolist(), "label": 0, "tags": [1, 0]}
        assert [(r["label"], r["tags"]) for r in cat(folder, "--split=train")] == [("7", ["B", "O"]), ("cat", [])]
    assert len(load(folder, "test")) == 1


def test_webdataset_is_grouped_as_its_library_does(mill):
    path = str(mill.folder / "a.tar.gz")
    with webdataset.TarWriter(path) as writer:
        for n in range(5):
            values = {
                "cls": n,
                "txt": f"é{n}",
                "meta.json": {"n": [n]},
                "npy": np.asfortranarray(np.arange(6).reshape(2, 3)),
            }
            writer.write({"__key__": f"v1.0/{n}", "seg.png": Image.new("RGB", (1, 1), (n, 0, 0)), **values})
    wanted = [
        {"key": s["__key__"].encode(), "cls": s["cls"], "txt": s["txt"].encode(), "meta.json": s["meta.json"]}
        | {"npy": s["npy"].tolist(), "seg.png": s["seg.png"].tolist()}
        for s in webdataset.WebDataset([path], shardshuffle=False).decode("rgb8")
    ]
    assert len(wanted) == 5 and load(inferred(mill, "a.tar.gz")) == wanted


def test_the_recipe_for_webdataset(recipe):
    shards = sorted(map(str, (ROOT / "examples/data/captions").glob("*.tar")))
    wanted = [
        (s["__key__"], s["txt"], s["cls"], json.loads(s["json"])["score"])
        for s in webdataset.WebDataset(shards, shardshuffle=False)
    ]
    got = [(r["key"].decode(), r["caption"], b"%d" % r["label"], r["score"]) for r in load(recipe("webdataset"))]
    assert got == wanted


def test_pascal_voc_with_its_lists(mill):
    root = mill.folder / "VOC2007"
    for folder in "Annotations", "JPEGImages", "ImageSets/Main":
        (root / folder).mkdir(parents=True)
    box = "<bndbox><xmin>2</xmin><ymin>1</ymin><xmax>6.0</xmax><ymax> 4 </ymax></bndbox>"
    objects = f"<object><name>dog</name><difficult>1</difficult><part><name>paw</name>{box}</part>{box}</object>"
    for name, own in {"a": objects, "b": "", "c": objects}.items():
        Image.new("RGB", (8, 4)).save(root / f"JPEGImages/{name}.jpg")
        size = "<size><width>8</width><height>4</height></size>"
        (root / f"Annotations/{name}.xml").write_text(f"<annotation>{size}{own}</annotation>")
    for split, names in {"train": "a\r\nb\r\n", "val": "c", "trainval": "a\nb\nc\n"}.items():
        (root / f"ImageSets/Main/{split}.txt").write_text(names)
    subprocess.run(["tar", "cf", "voc.tar", root.name], cwd=mill.folder, check=True)
    dog = {"label": "dog", "bbox": [0.25, 0.25, 1, 0.75], "difficult": 1}
    for path in root, "voc.tar":
        folder = inferred(mill, path)
        assert [record["objects"] for record in cat(folder, "--split=train")] == [[dog], []]
        assert np.shape(load(folder, "val")[0]["image"]) == (4, 8, 3)


def test_the_null_type_is_no_damage_at_any_depth(mill):
    columns = {
        "x": [1, 2],
        "plain": pa.nulls(2),
        "listed": pa.array([[], [None]], pa.list_(pa.null())),
        "grouped": pa.array([{"a": None}, None], pa.struct({"a": pa.null()})),
        "coded": pa.nulls(2).dictionary_encode(),
    }
    pyarrow.feather.write_feather(pa.table(columns), mill.folder / "a.feather")
    assert [record["x"] for record in cat(inferred(mill, "a.feather"))] == [1, 2]


def test_a_dataset_saved_over_another_is_read_as_its_library_loads_it(mill):
    old = datasets.Dataset.from_dict({"x": range(6)})
    datasets.DatasetDict(train=old, test=old).save_to_disk(mill.folder / "saved", num_shards={"train": 3, "test": 1})
    datasets.DatasetDict(train=old.select([4, 5])).save_to_disk(mill.folder / "saved")
    assert cat(inferred(mill, "saved")) == list(datasets.load_from_disk(mill.folder / "saved")["train"])
