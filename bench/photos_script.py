"""The tuned scripts for photos: Pillow or tarfile, TensorFlow's writer, a process a core, no checks."""

import io
import multiprocessing
import sys
import tarfile
import time
from collections.abc import Iterator
from pathlib import Path

import tensorflow as tf
from inputs import CORES
from PIL import Image


def images(task: str, file: Path) -> Iterator[tuple[str, bytes]]:
    if task == "tarfile":
        with tarfile.open(file) as tar:
            for member in tar:
                if content := tar.extractfile(member):
                    yield member.name.rpartition("/")[2], content.read()
        return
    image, out = Image.open(file), io.BytesIO()
    size = round(image.width * 256 / min(image.size)), round(image.height * 256 / min(image.size))
    if task == "draft":
        image.draft("RGB", size)
    image.resize(size, Image.Resampling.BICUBIC).save(out, "JPEG" if task == "to JPEG" else image.format, quality=90)
    yield file.name, out.getvalue()


def write(task: str, files: list[Path], shard: str) -> None:
    with tf.io.TFRecordWriter(shard) as writer:
        for file in files:
            for name, data in images(task, file):
                example = tf.train.Example()
                example.features.feature["image"].bytes_list.value.append(data)
                example.features.feature["name"].bytes_list.value.append(name.encode())
                writer.write(example.SerializeToString())


if __name__ == "__main__":
    with multiprocessing.get_context("fork").Pool(CORES) as pool:
        for request in sys.stdin:
            task, source, folder = request.rstrip("\n").split("\t")
            began, files = time.perf_counter(), sorted(Path(source).iterdir())
            pool.starmap(write, [(task, files[core::CORES], f"{folder}/part-{core:05}") for core in range(CORES)])
            print(time.perf_counter() - began, flush=True)
