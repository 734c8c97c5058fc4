"""Reads datasets with TensorFlow, as plain Python values that compare with ==."""

import io
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
import tensorflow_datasets as tfds
from PIL import Image

# Without it, TFDS reads from all shards in turn.
IN_ORDER = tfds.ReadConfig(interleave_cycle_length=1, try_autocache=False)


def plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: plain(member) for key, member in value.items()}
    if isinstance(value, tf.RaggedTensor):
        return value.to_list()
    if isinstance(value, tf.data.Dataset):
        return rows(value)
    array = value.numpy()
    return array if isinstance(array, bytes) else array.tolist()


def rows(dataset: tf.data.Dataset) -> list[Any]:
    return [plain(record) for record in dataset]


def load(folder: Path, split: str = "train") -> list[Any]:
    return rows(tfds.builder_from_directory(folder).as_dataset(split=split, read_config=IN_ORDER))


def serialized(shards: list[str], compression: str = "") -> list[bytes]:
    return rows(tf.data.TFRecordDataset(shards, compression))


def float32(value: Any) -> Any:
    return np.array(value, np.float32).tolist()


def png(array: np.ndarray) -> bytes:
    file = io.BytesIO()
    Image.fromarray(array[..., 0] if array.shape[-1] == 1 else array).save(file, "PNG")
    return file.getvalue()
