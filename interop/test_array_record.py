"""The array-record package reads what we write, and we what it writes. Grain and PyTorch read the recipes."""

import base64
import pickle
import random
import subprocess
from pathlib import Path

import grain
import numpy as np
import pytest
import tensorflow_datasets as tfds
from array_record.python.array_record_module import ArrayRecordReader, ArrayRecordWriter
from harness import ROOT, build, cat, recordmill
from loading import load, serialized

COMPRESSIONS = {"none": "uncompressed", "zstd": "zstd", "brotli": "brotli", "snappy": "snappy"}
FEATURES = {"data": {"dtype": "bytes", "optional": True}}


def as_records(contents):
    return [{} if data is None else {"data": {"b64": base64.b64encode(data).decode()}} for data in contents]


@pytest.fixture(scope="module")
def contents():
    """Chunks of a block and a byte end on every place around a block's header, since each ends one byte later."""
    r = random.Random(1)
    sliding = [bytes(65_536 - 24 - 45 - 24 + 1)] * 150
    return [None, bytes(65_536 - 330), *sliding, b"", *(r.randbytes(r.randrange(3**n)) for n in range(1, 13))]


def write(path, options, records):
    writer = ArrayRecordWriter(str(path), options)
    for record in records:
        writer.write(record)
    writer.close()
    return path


@pytest.mark.parametrize("group_size", [1, 7])
@pytest.mark.parametrize("compression", COMPRESSIONS)
def test_each_reads_what_the_other_writes(mill, contents, compression, group_size):
    examples = serialized(mill.build(FEATURES, as_records(contents)).shards())
    output = {"container": "array_record", "compression": compression, "group_size": group_size}
    (ours,) = build(mill.write_spec(FEATURES, **output), mill.folder / "ours").shards()
    reader, order = ArrayRecordReader(ours), random.Random(2).sample(range(len(examples)), len(examples))
    assert reader.read_all() == examples
    assert reader.read(order) == [examples[index] for index in order]

    theirs = write(mill.folder / "theirs", f"group_size:{group_size},{COMPRESSIONS[compression]}", examples)
    assert reader.writer_options_string() == ArrayRecordReader(str(theirs)).writer_options_string()
    if compression == "none":
        assert Path(ours).read_bytes() == theirs.read_bytes()
    assert serialized(build(mill.write_spec(FEATURES, "theirs"), mill.folder / "back").shards()) == examples
    assert cat(theirs, "--index=155", "--limit=3") == cat(theirs)[155:158]


def test_the_footer_may_end_anywhere_near_a_block(mill):
    for size in range(65_536 - 400, 65_536 - 120, 7):
        mill.write_records(as_records([bytes(size)]))
        (ours,) = build(mill.write_spec(FEATURES, container="array_record"), mill.folder / str(size)).shards()
        theirs = write(mill.folder / "theirs", "group_size:1,uncompressed", ArrayRecordReader(ours).read_all())
        assert Path(ours).read_bytes() == theirs.read_bytes()


def test_empty_records_and_padding_are_read(tmp_path):
    for options in "group_size:70000", "group_size:30000,pad_to_block_boundary:true":
        assert recordmill("cat", "--count", write(tmp_path / "empty", options, [b""] * 100_000)) == "100000\n"
    assert recordmill("cat", "--count", write(tmp_path / "none", "group_size:1", [])) == "0\n"


def test_transposed_chunks_are_refused_by_name(tmp_path):
    with pytest.raises(AssertionError, match="transposed"):
        cat(write(tmp_path / "transposed", "group_size:2,transpose", [b""]))


def test_the_loaders_read_every_recipe_that_is_not_warned_of(recipe, tmp_path):
    names = sorted(spec.stem for spec in (ROOT / "specs").glob("*.yaml"))
    built = {name: build(ROOT / f"specs/{name}.yaml", tmp_path / name, "--container=array_record") for name in names}
    assert [name for name in names if built[name].tfds_warnings] == []
    folders = [built[name].folder for name in names]
    subprocess.run(
        [ROOT / "build/loaders/bin/python", ROOT / "interop/by_index.py", tmp_path / "read", *folders], check=True
    )
    read = pickle.loads((tmp_path / "read").read_bytes())
    assert read["torch"] == read["data_source"]
    assert sorted(map(repr, read["grain"])) == sorted(map(repr, read["data_source"]))
    wanted = [record for name in names for record in load(recipe(name))]
    for one, other in zip(read["data_source"], wanted, strict=True):
        for key in one.keys() & {"image", "image/encoded", "frames"}:
            # TensorFlow decodes a JPEG file with a quicker and rougher transform than Pillow.
            np.testing.assert_allclose(one.pop(key), other.pop(key), atol=20, rtol=0)
    assert [filled_as(one, other) for one, other in zip(read["data_source"], wanted, strict=True)] == wanted


def filled_as(value, filled):
    """TensorFlow has a filler for a missing value, and NumPy has None."""
    if isinstance(value, dict):
        return {key: filled_as(member, filled[key]) for key, member in value.items()}
    return filled if value is None else value


def test_padded_sequences_stack_into_batches(mill):
    padded = {"sequence_rank": 1, "max_length": 3, "pad": True}
    members = {"item": {"type": "class_label", "names": ["a", "b"]}, "score": "float32"}
    features = {"ids": {"dtype": "int32"} | padded, "events": {"features": members} | padded}
    mill.write_records([{"ids": [n, 7], "events": [{"item": "b", "score": n}]} for n in range(2)])
    built = build(mill.write_spec(features, container="array_record"), mill.folder / "built")
    builder = tfds.builder_from_directory(built.folder)
    batch = grain.MapDataset.source(builder.as_data_source(split="train")).batch(2)[0]
    assert batch["ids"].tolist() == [[0, 7, 0], [1, 7, 0]]
    assert np.stack(batch["events"]["item"], 1).tolist() == [[1, -1, -1]] * 2
    assert batch["events"]["score"].tolist() == [[0, 0, 0], [1, 0, 0]]
    assert builder.info.features["events"]["item"].names == ["a", "b"]
