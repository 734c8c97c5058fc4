"""Images agree with Pillow's, and boxes stay on what they mark."""

import io
import json
import zipfile

import numpy as np
import pytest
import tensorflow_datasets as tfds
from harness import ROOT, cat
from loading import load
from PIL import Image, ImageFilter, ImageOps


def noise(mode, width=131, height=97):
    pixels = np.random.default_rng(width).integers(0, 256, (height, width, 4), dtype=np.uint8)
    return Image.fromarray(pixels).convert(mode)


def photo(width=403, height=301):
    """Detail in its brightness, and colours that change more slowly."""
    colours = np.asarray(noise("RGB", width // 16, height // 16).resize((width, height)), float)
    detail = np.asarray(noise("L", width, height).filter(ImageFilter.GaussianBlur(1)), float)[..., None]
    return Image.fromarray((colours * 0.6 + detail * 0.4).astype(np.uint8))


def converted(mill, image, name, options=None, **keys):
    """Returns the stored image, Pillow's reading of the given one, and the build's warnings."""
    image.save(mill.folder / name, **options or {})
    dataset = mill.build_spec(
        "--overwrite", input={"paths": name}, features={"image": {"type": "image", "from": "content", **keys}}
    )
    (record,) = tfds.builder_from_directory(dataset.folder).as_dataset(
        split="train", decoders={"image": tfds.decode.SkipDecoding()}
    )
    return Image.open(io.BytesIO(record["image"].numpy())), Image.open(mill.folder / name), " ".join(dataset.warnings)


def distance(got, wanted):
    assert (got.size, got.mode) == (wanted.size, wanted.mode)
    differences = np.abs(np.asarray(got, float) - np.asarray(wanted, float))
    return differences.mean(), differences.max()


@pytest.mark.parametrize("mode", ["L", "RGB"])
@pytest.mark.parametrize(
    ("resize", "size"),
    [({"shorter": 32}, (43, 32)), ({"longer": 300}, (300, 222)), ({"height": 97, "width": 5}, (5, 97))],
)
def test_a_lossless_image_is_resized_exactly_as_pillow_does(mill, mode, resize, size):
    got, given, _ = converted(mill, noise(mode), "a.png", resize=resize)
    assert distance(got, given.resize(size, Image.BICUBIC)) == (0, 0)


@pytest.mark.parametrize("size", [(40, 40), (64, 16)])
def test_a_crop_keeps_the_middle(mill, size):
    got, given, _ = converted(
        mill, noise("RGB"), "a.png", resize={"width": size[0], "height": size[1], "crop": "center"}
    )
    assert distance(got, ImageOps.fit(given, size, Image.BICUBIC))[1] <= 1


@pytest.mark.parametrize(
    ("name", "mode", "options"),
    [
        *(("a.jpg", "RGB", {"subsampling": kind}) for kind in (0, 1, 2)),
        ("a.jpg", "RGB", {"progressive": True}),
        ("a.jpg", "L", {}),
        ("a.jpg", "CMYK", {}),
        ("a.webp", "RGB", {}),
        ("a.webp", "RGB", {"lossless": True}),
        ("a.gif", "P", {}),
        ("a.png", "P", {}),
        ("a.png", "1", {}),
        ("a.bmp", "RGB", {}),
        ("a.tiff", "RGB", {"compression": "tiff_lzw"}),
        ("a.tiff", "L", {}),
    ],
)
def test_every_format_agrees_with_pillow(mill, name, mode, options):
    got, given, _ = converted(
        mill, photo().convert(mode), name, options, resize={"shorter": 128}, channels=3, store_as="png"
    )
    mean, most = distance(got, given.convert("RGB").resize((171, 128), Image.BICUBIC))
    assert mean < 1.5 and most <= 8


def test_a_jpeg_is_as_good_as_pillows_of_the_same_quality(mill):
    got, given, _ = converted(mill, photo(), "a.jpg", resize={"shorter": 128}, quality=80)
    exact, theirs = given.resize((171, 128), Image.BICUBIC), io.BytesIO()
    exact.save(theirs, "JPEG", quality=80)
    assert got.format == "JPEG" and distance(got, exact)[0] < 1.15 * distance(Image.open(theirs), exact)[0]


@pytest.mark.parametrize("name", ["a.png", "a.webp"])
def test_transparency_is_kept_or_put_on_white(mill, name):
    image = photo().convert("RGBA")
    image.putalpha(Image.linear_gradient("L").resize(image.size).point(lambda v: max(v, 64)))
    got, given, warnings = converted(mill, image, name, resize={"longer": 100})
    assert distance(got, given.resize((100, 75), Image.BICUBIC))[0] < 1 and "transparent" not in warnings
    got, given, warnings = converted(mill, image, name, channels=3)
    white = Image.alpha_composite(Image.new("RGBA", given.size, "white"), given).convert("RGB")
    assert distance(got, white)[0] < 1 and "1 image with transparent pixels" in warnings


def test_what_is_lost_is_counted(mill):
    frames = {"save_all": True, "append_images": [noise("P", 131, 96).resize((131, 97))]}
    assert "only the first is stored" in converted(mill, noise("P"), "a.gif", frames)[2]
    assert "only the first is stored" in converted(mill, noise("L"), "a.tiff", frames)[2]
    assert converted(mill, noise("P"), "a.gif")[2] == ""
    deep = Image.fromarray(np.array([[0x1234, 0xFFFF]], np.uint16))
    got, _, warnings = converted(mill, deep, "a.png", channels=3)
    assert np.asarray(got)[0].tolist() == [[0x12] * 3, [255] * 3] and "from 16 bits" in warnings


@pytest.mark.parametrize("compression", ["group3", "group4", "raw", "packbits", "tiff_lzw", "tiff_adobe_deflate"])
@pytest.mark.parametrize("photometric", [0, 1])
def test_a_tiff_of_one_bit_is_not_inverted(mill, compression, photometric):
    options = {"compression": compression, "tiffinfo": {262: photometric}}
    got, given, _ = converted(mill, noise("1"), "a.tiff", options)
    assert given.tag_v2[262] == photometric and distance(got, given.convert("L")) == (0, 0)


def test_a_tiff_with_its_bits_in_reverse_order_is_read_or_refused(mill):
    got, given, _ = converted(mill, noise("1"), "a.tiff", {"compression": "group4", "tiffinfo": {266: 2}})
    assert distance(got, given.convert("L")) == (0, 0)
    with pytest.raises(AssertionError, match="bits in reverse order"):
        converted(mill, noise("1"), "a.tiff", {"compression": "packbits", "tiffinfo": {266: 2}})


def test_a_tiff_of_16_bits_keeps_them(mill):
    got, _, _ = converted(mill, Image.fromarray(np.array([[0x0123, 0xFFFE]], np.uint16)), "a.tiff")
    assert got.format == "PNG" and np.asarray(got).tolist() == [[0x0123, 0xFFFE]]


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.webp", "a.tiff"])
def test_an_image_that_is_encoded_anew_is_upright(mill, name):
    exif = Image.Exif()
    exif[0x112] = 6
    got, given, warnings = converted(mill, photo(), name, {"exif": exif}, resize={"shorter": 301}, store_as="png")
    assert got.size == (301, 403) and warnings == ""
    assert distance(got, ImageOps.exif_transpose(given))[0] < 1.5


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("is_labelled_upright", [False, True])
def test_a_box_follows_the_turn_and_the_crop(mill, orientation, is_labelled_upright):
    image, exif = Image.new("L", (120, 80)), Image.Exif()
    image.paste(255, (30, 8, 62, 36))
    exif[0x112] = orientation
    image.save(mill.folder / "a.png", exif=exif)
    upright = ImageOps.exif_transpose(Image.open(mill.folder / "a.png"))
    labelled = upright if is_labelled_upright and orientation > 4 else image
    mill.write_records(
        [{"image": "a.png", "box": labelled.getbbox(), "width": labelled.width, "height": labelled.height}]
    )
    features = {
        "image": {"type": "image", "orientation": "apply", "resize": {"height": 40, "width": 40, "crop": "center"}},
        "box": {"type": "bbox", "layout": "xyxy", "size": ["width", "height"]},
    }
    (record,) = load(mill.build_spec(features=features).folder)
    got = Image.fromarray(np.array(record["image"], np.uint8)).convert("L")
    assert distance(got, ImageOps.fit(upright, (40, 40), Image.BICUBIC))[0] < 0.1
    left, top, right, bottom = got.point(lambda v: 255 * (v > 127)).getbbox()
    assert np.allclose(np.array(record["box"]) * 40, [top, left, bottom, right], atol=0.01)


def test_an_image_that_needs_no_change_keeps_its_bytes(mill):
    got, _, _ = converted(mill, photo(), "a.jpg", resize={"shorter": 301}, channels=3, store_as="jpeg", quality=10)
    assert got.fp.getvalue() == (mill.folder / "a.jpg").read_bytes()


def test_the_recipe_for_photos_can_be_batched(recipe):
    (batch,) = tfds.builder_from_directory(recipe("photos")).as_dataset(split="train", as_supervised=True).batch(8)
    with zipfile.ZipFile(ROOT / "examples/data/photos/photos.zip") as photos:
        wanted = {
            name: ImageOps.fit(Image.open(photos.open(name)).convert("RGB"), (32, 32)) for name in photos.namelist()
        }
    nearest = [min(wanted, key=lambda name: distance(Image.fromarray(got), wanted[name])) for got in batch[0].numpy()]
    assert sorted(nearest) == sorted(wanted)
    assert [name.startswith("tile") for name in nearest] == batch[1].numpy().tolist()


def test_the_recipe_for_yolo(recipe):
    records = load(recipe("yolo"))
    assert [record["objects"]["label"] for record in records] == [[0], [1], []]
    pixels = np.array(records[1]["image"])
    dark = Image.fromarray((pixels.sum(axis=2) < 510).astype(np.uint8)).getbbox()
    assert np.allclose(np.array(records[1]["objects"]["bbox"][0])[[1, 0, 3, 2]] * [64, 48, 64, 48], dark, atol=1)


def test_cocos_polygons_and_keypoints(mill):
    person = {"image_id": 1, "segmentation": [[1, 2, 3, 4, 5, 6.5]], "keypoints": [1, 2, 2, 0, 0, 0]}
    crowd = {"image_id": 1, "segmentation": {"counts": [1], "size": [1, 1]}, "keypoints": [0] * 6}
    (mill.folder / "a.json").write_text(json.dumps({"images": [{"id": 1}], "annotations": [person, crowd]}, indent=1))
    members = {"polygons": {"dtype": "float32", "sequence_rank": 2}, "points": {"dtype": "float32", "shape": [2, 3]}}
    features = {"annotations": {"sequence_rank": 1, "features": members}}
    (record,) = cat(mill.build_spec(input={"paths": "a.json", "format": "coco"}, features=features).folder)
    assert record["annotations"] == [
        {"polygons": person["segmentation"], "points": [[1, 2, 2], [0, 0, 0]]},
        {"polygons": [], "points": [[0, 0, 0]] * 2},
    ]
