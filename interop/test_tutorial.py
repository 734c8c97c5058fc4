"""Small models learn from what is built: the tutorial's from a table, and one from photos in a zip."""

import io
import re
import subprocess
import zipfile

import numpy as np
import tensorflow as tf
import tensorflow_datasets as tfds
from harness import ROOT, recordmill
from PIL import Image


def test_the_tutorial_trains(tmp_path, monkeypatch):
    blocks = re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.DOTALL)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, text in blocks:
        if language == "sh":
            subprocess.run(["sh", "-ec", re.sub("(?m)^recordmill", "$RECORDMILL", text)], check=True)
        elif language == "yaml":
            (tmp_path / "trips.yaml").write_text(text)
        else:
            exec(text, names)
    assert np.mean(names["losses"][-2:]) < np.mean(names["losses"][:2]) / 2


def test_a_model_learns_from_photos_of_any_size(tmp_path):
    r = np.random.default_rng(0)
    with zipfile.ZipFile(tmp_path / "photos.zip", "w") as archive:
        for number in range(60):
            pixels = r.integers(0, 200, (*r.integers(20, 60, 2), 3), np.uint8)
            pixels[..., number % 2] += 50
            file, kind = io.BytesIO(), ["jpeg", "png", "webp"][number % 3]
            Image.fromarray(pixels).save(file, kind)
            archive.writestr(f"{['red', 'green'][number % 2]}/{number}.{kind}", file.getvalue())
    (tmp_path / "s.yaml").write_text("""
name: photos
input: {paths: photos.zip}
output: {shuffle: true}
features:
  image: {type: image, from: content, resize: {height: 8, width: 8}, channels: 3, store_as: png}
  label: {type: class_label, from: folder, learn: true}
""")
    recordmill("--spec=s.yaml", cwd=tmp_path)
    weights, losses = tf.Variable(tf.zeros([8 * 8 * 3, 2])), []
    for batch in tfds.load("photos", data_dir=tmp_path / "out", split="train").batch(20).repeat(10):
        with tf.GradientTape() as tape:
            logits = tf.reshape(tf.cast(batch["image"], tf.float32) / 255 - 0.5, [20, -1]) @ weights
            loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(batch["label"], logits))
        weights.assign_sub(0.5 * tape.gradient(loss, weights))
        losses.append(float(loss))
    assert losses[-1] < losses[0] / 4
