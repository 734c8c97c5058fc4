"""Our JPEG codec against libjpeg-turbo, and what is stored unchanged against TensorFlow's decoder."""

import base64
import io
import json
import subprocess

import numpy as np
import pytest
import tensorflow as tf
from harness import cat
from PIL import Image
from test_images import distance, noise, photo

# Each has the options of cjpeg, and the mean and the most that a pixel may differ by.
KINDS = {
    "-sample 1x1": (0.1, 3),
    "-sample 2x1": (0.4, 4),
    "-sample 1x2": (0.4, 4),
    "-sample 2x2": (0.6, 4),
    "-sample 2x2,2x1,1x2": (0.4, 4),
    "-sample 1x1,2x2,2x2": (0.4, 4),
    "-sample 4x1": (3, 32),
    "-sample 3x2": (3, 32),
    "-progressive -restart 1": (0.6, 4),
    "-progressive -restart 3B -sample 2x1 -quality 98": (0.4, 4),
    "-restart 1B -optimize": (0.6, 4),
    "-rgb": (0.1, 1),
    "-grayscale -sample 2x2 -progressive": (0.1, 1),
    "-quality 3": (0.6, 4),
}


def stored(mill, files, *flags, **keys):
    for name, data in files.items():
        (mill.folder / "in").mkdir(exist_ok=True)
        (mill.folder / "in" / name).write_bytes(data)
    features = {"name": "string", "image": {"type": "image", "from": "content", **keys}}
    dataset = mill.build_spec("--overwrite", *flags, input={"paths": "in"}, features=features)
    return dataset, {record["name"]: base64.b64decode(record["image"]["b64"]) for record in cat(dataset.folder)}


def saved(image, kind, **options):
    image.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def opened(data):
    return Image.open(io.BytesIO(data)).convert("RGB")


def test_every_kind_is_decoded_as_libjpeg_does(mill):
    files, bounds = {}, {}
    for number, (options, bound) in enumerate(KINDS.items()):
        made = subprocess.run(["cjpeg", *options.split()], input=saved(photo(), "PPM"), capture_output=True, check=True)
        files[f"{number}.jpg"], bounds[f"{number}.jpg"] = made.stdout, bound
    for subsampling in 0, 2:
        files[f"k{subsampling}.jpg"] = saved(photo().convert("CMYK"), "JPEG", subsampling=subsampling)
    _, got = stored(mill, files, store_as="png", channels=3)
    for name, data in files.items():
        assert np.all(np.less_equal(distance(opened(got[name]), opened(data)), bounds.get(name, (0.6, 4)))), name


@pytest.mark.parametrize("side", [200, 100, 50, 20])
def test_a_scaled_decode_is_close_to_a_whole_one(mill, side):
    files = {f"{kind}.jpg": saved(photo(1203, 901), "JPEG", quality=92, subsampling=kind) for kind in (0, 1, 2)}
    for name, data in stored(mill, files, resize={"shorter": side}, store_as="png")[1].items():
        assert distance(opened(data), opened(files[name]).resize(opened(data).size, Image.BICUBIC))[0] < 1.5


def test_tensorflow_decodes_every_damaged_file_that_is_kept(mill):
    r, files = np.random.default_rng(1), {}
    kinds = [{}, {"progressive": True}, {"restart_marker_blocks": 2}]
    for number in range(900):
        data = bytearray(saved(photo(64, 48), "JPEG", **kinds[number % 3]))
        at = int(r.integers(2, len(data) - 8))
        data[at : at + int(r.integers(0, 8))] = r.choice([0, 255, int(r.integers(256))], r.integers(1, 4)).tolist()
        files[f"{number}.jpg"] = bytes(data)
    dataset, kept = stored(mill, files, "--max_bad_records=900")
    assert 100 < len(kept) < 800 and (dataset.folder / "rejected.jsonl").exists()
    for data in kept.values():
        tf.io.decode_image(data, channels=3)


def test_a_png_with_sound_checksums_and_damaged_pixels_is_refused(mill):
    whole, other = saved(noise("RGB", 8, 8), "PNG"), saved(noise("RGB", 8, 4), "PNG")
    header = whole.index(b"IDAT") - 4
    files = {"short.png": whole[:header] + other[header:], "sound.png": whole}
    dataset, kept = stored(mill, files, "--max_bad_records=1")
    assert list(kept) == ["sound.png"]
    assert "pixels cannot be read" in json.loads((dataset.folder / "rejected.jsonl").read_text())["error"]
    assert stored(mill, files, check="header")[1] == files
