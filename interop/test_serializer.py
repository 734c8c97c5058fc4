"""The installed TFDS serializer gives the same Examples as ours, for seeded random specs and records."""

import base64
import random

import numpy as np
import pytest
import tensorflow as tf
from grid import NUMBERS
from loading import serialized
from tensorflow_datasets.core import example_serializer
from tensorflow_datasets.core.features.feature import TensorInfo

DTYPES = [*NUMBERS, "string", "bytes"]
BFLOAT16 = tf.bfloat16.as_numpy_dtype


def numpy_dtype(dtype):
    return np.object_ if dtype in ("string", "bytes") else tf.as_dtype(dtype).as_numpy_dtype


def scalar(rng, dtype):
    if dtype == "bool":
        return rng.random() < 0.5
    if dtype == "string":
        return "".join(rng.choices('ab "\\\n\x00é水😀', k=rng.randrange(5)))
    if dtype == "bytes":
        return rng.randbytes(rng.randrange(5))
    if "float" in dtype:
        special = rng.choice([0.0, -0.0, np.inf, -np.inf, 65519.0, 65520.0, 2049.0, 1e-45, 1e39])
        return special if rng.random() < 0.2 else rng.uniform(-1, 1) * 10 ** rng.randint(-9, 6)
    limits = np.iinfo(dtype)
    return rng.choice([limits.min, limits.max, 0, rng.randint(limits.min, limits.max)])


def random_feature(rng, dtype):
    rank = rng.randrange(4)
    shape = [None if rank > 1 else rng.choice([None, 2]) for _ in range(rank)]
    shape += [rng.randint(1, 3) for _ in range(rng.randrange(3))]
    if rank == 0 and shape and rng.random() < 0.5:
        shape[rng.randrange(len(shape))] = None
    feature = {"dtype": dtype, "shape": shape, "sequence_rank": rank, "optional": rng.random() < 0.25}
    # TFDS rounds a float64, and lets a large float become infinite.
    return feature | {"narrow": True} if "float" in dtype else feature


def random_value(rng, feature):
    if feature["optional"] and rng.random() < 0.4:
        return None
    rank, shape = feature["sequence_rank"], feature["shape"]
    dims = shape[:rank] + [dim or rng.randint(1, 3) for dim in shape[rank:]]

    def nest(dims):
        if not dims:
            return scalar(rng, feature["dtype"])
        return [nest(dims[1:]) for _ in range(dims[0] or rng.randrange(4))]

    return nest(dims)


def as_json(value):
    if isinstance(value, list):
        return [as_json(item) for item in value]
    return {"b64": base64.b64encode(value).decode()} if isinstance(value, bytes) else value


def round_to_bfloat16(value):
    return [round_to_bfloat16(item) for item in value] if isinstance(value, list) else float(BFLOAT16(value))


def serialize_with_tfds(features, record):
    """The reference takes neither a missing list nor bfloat16: leave the one out, and round the other for it."""
    infos, values = {}, {}
    for name, feature in features.items():
        value, dtype, shape, rank = record[name], feature["dtype"], feature["shape"], feature["sequence_rank"]
        if value is None and shape:
            continue
        if dtype == "bfloat16":
            value, dtype = value and round_to_bfloat16(value), "float32"
        infos[name] = TensorInfo(tuple(shape), numpy_dtype(dtype), sequence_rank=rank, optional=feature["optional"])
        values[name] = np.empty([0, *shape[1:]], numpy_dtype(dtype)) if value == [] and rank == 1 else value
    return example_serializer.ExampleSerializer(infos).serialize_example(values)


@pytest.mark.filterwarnings("ignore:overflow encountered")
@pytest.mark.parametrize("seed", range(20))
def test_the_examples_agree(mill, seed):
    rng = random.Random(seed)
    features = {f"{dtype}_{n}": random_feature(rng, dtype) for dtype in DTYPES for n in range(2)}
    records = [{name: random_value(rng, feature) for name, feature in features.items()} for _ in range(10)]
    dataset = mill.build(features, [{name: as_json(value) for name, value in r.items()} for r in records])
    for record, ours in zip(records, serialized(dataset.shards()), strict=True):
        theirs = tf.train.Example.FromString(serialize_with_tfds(features, record))
        assert tf.train.Example.FromString(ours) == theirs
        assert len(ours) == theirs.ByteSize()
