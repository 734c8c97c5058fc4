"""TFDS loads a dataset after each command that changes it."""

import pytest
import tensorflow_datasets as tfds
from harness import build, recordmill


def ids_in(folder, container):
    builder = tfds.builder_from_directory(str(folder))
    if container == "array_record":
        return sorted(int(record["id"]) for record in builder.as_data_source(split="train"))
    return sorted(int(record["id"]) for record in tfds.as_numpy(builder.as_dataset(split="train")))


@pytest.mark.parametrize("container", ["tfrecord", "array_record"])
def test_every_change_leaves_a_dataset_that_loads(mill, container):
    spec, out = mill.write_spec({"id": "int64"}, paths="*.jsonl", container=container), mill.folder / "out"
    for day in range(4):
        mill.write_records([{"id": 10 * day + i} for i in range(3)], f"{day}.jsonl")
        build(spec, out, "--append")
    recordmill("snapshot", out, mill.folder / "frozen")

    (mill.folder / "0.jsonl").unlink()
    mill.write_records([{"id": 25}], "2.jsonl")
    build(spec, out, "--sync")
    assert ids_in(out, container) == [10, 11, 12, 25, 30, 31, 32]
    recordmill("delete", out, "--where=id == 25 || id == 11")
    assert ids_in(out, container) == [10, 12, 30, 31, 32]
    recordmill("compact", out)
    assert ids_in(out, container) == [10, 12, 30, 31, 32]
    recordmill("snapshot", mill.folder / "frozen", out, "--overwrite")
    everything = [10 * day + i for day in range(4) for i in range(3)]
    assert ids_in(out, container) == ids_in(mill.folder / "frozen", container) == everything


def test_a_dataset_that_does_not_grow_loads_after_losing_a_shard(mill):
    out = mill.build({"id": "int64"}, [{"id": i} for i in range(6)], num_shards=3).folder
    recordmill("delete", out, "--where=id < 3")
    assert ids_in(out, "tfrecord") == [3, 4, 5]
