"""Layouts of samples, each through infer and a build."""

import io
import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import webdataset
from array_record.python.array_record_module import ArrayRecordWriter
from harness import build, recordmill
from loading import load
from PIL import Image


def inferred(folder, *flags):
    spec = folder.parent / "spec.yaml"
    spec.write_text(recordmill("infer", folder, *flags))
    return load(build(spec, folder.parent / "out").folder)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "in").mkdir()
    return tmp_path / "in"


def picture(number):
    """Returns an extension and a file."""
    file, extension = io.BytesIO(), ["jpg", "png"][number % 2]
    Image.new("RGB", (8 + number, 8)).save(file, {"jpg": "JPEG", "png": "PNG"}[extension])
    return extension, file.getvalue()


def widths_and_captions(records, image="image", caption="txt"):
    return [(len(record[image][0]), record[caption].decode()) for record in records]


WANT = [(8 + number, f"caption {number}") for number in range(4)]


def test_images_with_a_caption_file_each(folder):
    for number in range(4):
        extension, file = picture(number)
        stem = f"photo.{number}" if number else "license"
        (folder / f"{stem}.{extension}").write_bytes(file)
        (folder / f"{stem}.txt").write_text(f"caption {number}")
    assert widths_and_captions(inferred(folder)) == WANT


def test_a_webdataset_with_compressed_texts_and_mixed_images(folder):
    with webdataset.TarWriter(str(folder / "0.tar")) as tar:
        for number in range(4):
            extension, file = picture(number)
            tar.write({"__key__": f"s{number}", extension: file, "txt.gz": f"caption {number}"})
    assert widths_and_captions(inferred(folder), caption="txt.gz") == WANT


@pytest.mark.parametrize("in_tar", [False, True])
def test_the_folder_of_img2dataset(folder, in_tar):
    pq.write_table(pa.table({"url": ["a", "b", "failed"]}), folder / "00000.parquet")
    (folder / "00000_stats.json").write_text('{"count": 3}')
    facts = json.dumps({"status": "success", "error_message": None, "exif": "{}"}).encode()
    samples = {f"{n:09}": {"jpg": picture(n)[1], "txt": f"caption {n}".encode(), "json": facts} for n in (0, 2)}
    if in_tar:
        with webdataset.TarWriter(str(folder / "00000.tar"), encoder=False) as tar:
            for key, sample in samples.items():
                tar.write({"__key__": key} | sample)
    else:
        (folder / "00000").mkdir()
        for key, sample in samples.items():
            for extension, content in sample.items():
                (folder / f"00000/{key}.{extension}").write_bytes(content)
    assert widths_and_captions(inferred(folder), image="jpg") == WANT[::2]


def test_one_numpy_file_a_sample(folder):
    for number in range(4):
        (folder / "ab"[number // 2]).mkdir(exist_ok=True)
        np.savez_compressed(folder / "ab"[number // 2] / f"{number}.npz", x=np.full((2, 3), number, "f4"), name=number)
    got = [(record["x"], record["name"], record["label"]) for record in inferred(folder)]
    assert got == [([[number] * 3] * 2, number, number // 2) for number in range(4)]


def test_an_array_record_of_json(folder):
    writer = ArrayRecordWriter(str(folder / "a.array_record"), "group_size:1")
    for number in range(3):
        writer.write(json.dumps({"id": number, "ids": [number]}).encode())
    writer.close()
    assert inferred(folder) == [{"id": number, "ids": [number]} for number in range(3)]
