"""Masks against pycocotools and Pillow."""

import base64
import io
import json

import numpy as np
import pytest
import tensorflow as tf
import tensorflow_datasets as tfds
from harness import ROOT, cat
from PIL import Image, ImageOps
from pycocotools import mask as cocomask
from pycocotools.coco import COCO


def pixels(value):
    return np.asarray(Image.open(io.BytesIO(base64.b64decode(value["b64"]))))


def test_polygons_and_runs_are_drawn_as_pycocotools_does(mill):
    r, objects = np.random.default_rng(2), []
    Image.new("RGB", (53, 37)).save(mill.folder / "a.png")
    for number in range(600):
        shape = [r.uniform(-8, 60, 2 * r.integers(3, 9)).round(number % 3).tolist() for _ in range(r.integers(1, 3))]
        if number % 10 == 0:
            runs = cocomask.merge(cocomask.frPyObjects(shape, 37, 53))
            shape = runs | {"counts": runs["counts"].decode()}
        elif number == 1:
            shape = {"counts": [5, 700, 37 * 53 - 705], "size": [37, 53]}
        objects.append({"id": number, "image_id": 1, "segmentation": shape})
    images = [{"id": 1, "file_name": "a.png", "width": 53, "height": 37}]
    (mill.folder / "a.json").write_text(json.dumps({"images": images, "annotations": objects}, indent=1))
    features = {
        "image": {"type": "image", "from": "file_name"},
        "annotations": {"sequence_rank": 1, "features": {"segmentation": "mask"}},
    }
    (record,) = cat(mill.build_spec(input={"paths": "a.json", "format": "coco"}, features=features).folder)
    coco = COCO(mill.folder / "a.json")
    for given, got in zip(objects, record["annotations"], strict=True):
        assert np.array_equal(pixels(got["segmentation"]), coco.annToMask(given)), given


@pytest.mark.parametrize("orientation", [1, 3, 5, 6, 8])
@pytest.mark.parametrize("mode", ["P", "L", "1", "I;16"])
def test_a_mask_follows_the_turn_and_the_size(mill, orientation, mode):
    ids = np.random.default_rng(3).choice([0, 1] if mode == "1" else [0, 20, 255], (61, 83)).astype(np.uint8)
    mask = Image.fromarray(ids.astype({"1": bool, "I;16": np.uint16}.get(mode, np.uint8)))
    if mode == "P":
        mask.putpalette(list(range(255, -1, -1)) * 3)
    mask.save(mill.folder / "m.png")
    exif = Image.Exif()
    exif[0x112] = orientation
    Image.new("RGB", (83, 61)).save(mill.folder / "a.jpg", exif=exif)
    features = {
        "id": "string",
        "image": {"type": "image", "value": 'id + ".jpg"', "resize": {"shorter": 40}},
        "mask": {"type": "mask", "like": "image"},
    }
    (record,) = cat(mill.build(features, [{"id": "a", "mask": "m.png"}]).folder)
    wanted = Image.fromarray(ids).resize((54, 40), Image.NEAREST)
    wanted.info["exif"] = exif.tobytes()
    assert np.array_equal(pixels(record["mask"]), ImageOps.exif_transpose(wanted))
    assert pixels(record["image"]).shape[:2] == pixels(record["mask"]).shape


def test_the_recipe_for_segmentation_can_be_batched(recipe):
    (batch,) = tfds.as_numpy(tfds.builder_from_directory(recipe("segmentation")).as_dataset(split="train").batch(3))
    assert batch["mask"].shape == (3, 32, 32, 1) and set(batch["mask"].flat) == {0, 1, 20}
    blue = batch["image"][batch["mask"][..., 0] == 20]
    assert np.abs(np.median(blue, axis=0) - [40, 90, 200]).max() < 25


def test_the_object_detection_apis_decoder_finds_its_keys(recipe):
    """These are the keys and types of its TfExampleDecoder, with PNG masks."""
    lists = dict.fromkeys(["bbox/xmin", "bbox/xmax", "bbox/ymin", "bbox/ymax", "area"], tf.float32)
    lists |= {"class/label": tf.int64, "class/text": tf.string, "is_crowd": tf.int64, "mask": tf.string}
    keys = {f"image/object/{key}": tf.io.VarLenFeature(dtype) for key, dtype in lists.items()}
    keys |= {f"image/{key}": tf.io.FixedLenFeature((), tf.string) for key in ("encoded", "format", "source_id")}
    keys |= {f"image/{key}": tf.io.FixedLenFeature((), tf.int64) for key in ("height", "width")}
    coco = COCO(ROOT / "examples/data/coco/instances.json")
    for record in tf.data.TFRecordDataset([str(path) for path in recipe("object_detection").glob("*.tfrecord-*")]):
        got = tf.io.parse_single_example(record, keys)
        assert tf.io.decode_image(got["image/encoded"]).shape[:2] == (got["image/height"], got["image/width"])
        assert all(0 <= side <= 1 for key in keys if "bbox" in key for side in got[key].values)
        objects = coco.imgToAnns[int(got["image/source_id"])]
        for mask, given in zip(got["image/object/mask"].values, objects, strict=True):
            assert np.array_equal(tf.io.decode_png(mask)[..., 0], coco.annToMask(given))
