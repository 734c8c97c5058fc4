"""Every ready spec builds, and loads as a plain Python reading of its sample."""

import functools
import textwrap

import pytest
import samples
import tensorflow as tf
import tensorflow_datasets as tfds
from harness import ROOT, build, recordmill
from loading import IN_ORDER, load, rows

NAMES = sorted(samples.READERS)
# The spec, not the sample, decides the order or the split of these splits' records.
POOLED = {"images": ["train"], "tabular": ["train", "validation", "test"], "criteo": ["train", "validation"]}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("specs")
    return functools.cache(lambda name: build(ROOT / "specs" / f"{name}.yaml", folder / name))


def canonical(value):
    return sorted((key, canonical(member)) for key, member in value.items()) if isinstance(value, dict) else value


def check(name, read, expected):
    """Compares each split; read(split) gives its records."""
    for split, records in expected.items():
        if name in POOLED and (split == "train" or name == "images"):
            got = [record for part in (POOLED[name] if split == "train" else [split]) for record in read(part)]
            assert sorted(repr(canonical(r)) for r in got) == sorted(repr(canonical(r)) for r in records)
        else:
            assert read(split) == records


def test_every_spec_has_an_expectation():
    tests = "".join(path.read_text() for path in (ROOT / "interop").glob("test_*.py"))
    others = [spec.stem for spec in (ROOT / "specs").glob("*.yaml") if spec.stem not in NAMES]
    assert [name for name in others if f'recipe("{name}"' not in tests] == []


@pytest.mark.parametrize("name", NAMES)
def test_tfds_returns_the_sample(built, name):
    dataset, expected = built(name), samples.READERS[name]()
    assert dataset.tfds_warnings == []
    builder = tfds.builder_from_directory(dataset.folder)
    assert set(builder.info.splits) == {*expected, *POOLED.get(name, [])}
    assert builder.info.splits.total_num_examples == sum(map(len, expected.values()))
    assert builder.name not in tfds.list_builders(with_community_datasets=False)
    check(name, lambda split: load(dataset.folder, split), expected)


def stored(value, key=""):
    """Flattens a loaded record to its keys, each with all its scalars in order."""
    if isinstance(value, dict):
        return {k: v for name, member in value.items() for k, v in stored(member, f"{key}/{name}".lstrip("/")).items()}
    return {key: list(tf.nest.flatten(value))}


def parse(record):
    """Reads a record with no help from the dataset's metadata, in the form that stored gives."""
    values = {}
    for key, feature in tf.train.Example.FromString(record).features.feature.items():
        found = list(getattr(feature, feature.WhichOneof("kind")).value)
        if key == "image":
            found = tf.io.decode_image(found[0]).numpy().ravel().tolist()
        if "/ragged_row_lengths_" not in key:
            values[key.removesuffix("/ragged_flat_values")] = found
    return values


@pytest.mark.parametrize("name", NAMES)
def test_tf_data_returns_the_sample(built, name):
    def as_stored(record):
        flat = {key: [int(v) if isinstance(v, bool) else v for v in values] for key, values in stored(record).items()}
        return {key: values for key, values in flat.items() if values != samples.FILLERS.get((name, key))}

    expected = {split: [as_stored(r) for r in records] for split, records in samples.READERS[name]().items()}
    check(name, lambda split: [parse(r) for r in rows(tf.data.TFRecordDataset(built(name).shards(split)))], expected)


def test_ragged_features_are_ragged_tensors(built):
    element = tfds.builder_from_directory(built("tokens").folder).as_dataset(split="train").element_spec
    assert (element["word_ids"].ragged_rank, element["word_ids"].dtype) == (1, tf.int32)
    assert (element["characters"].ragged_rank, element["characters"].dtype) == (2, tf.uint8)


def test_tf_data_parses_ragged_features_by_their_row_lengths(built):
    partitions = [tf.io.RaggedFeature.RowLengths(f"characters/ragged_row_lengths_{level}") for level in (0, 1)]
    feature = {"characters": tf.io.RaggedFeature(tf.int64, "characters/ragged_flat_values", partitions)}
    parsed = tf.data.TFRecordDataset(built("tokens").shards()).map(lambda r: tf.io.parse_single_example(r, feature))
    assert [row["characters"] for row in rows(parsed)] == [r["characters"] for r in samples.tokens()["train"]]


def test_label_names(built):
    def features(name):
        return tfds.builder_from_directory(built(name).folder).info.features

    assert features("images")["label"].names == samples.SHAPES
    assert features("coco")["objects"]["label"].names == samples.SHAPES
    assert features("chat")["messages"]["role"].names == samples.ROLES
    assert features("criteo")["label"].num_classes == 2


def test_tfds_load_finds_the_default_folder(tmp_path):
    recordmill(f"--spec={ROOT}/specs/reviews.yaml", cwd=tmp_path)
    dataset, info = tfds.load("reviews", data_dir=tmp_path / "out", with_info=True, read_config=IN_ORDER)
    assert {split: rows(records) for split, records in dataset.items()} == samples.reviews()
    assert (info.description, str(info.version)) == ("Product reviews", "1.0.0")


@pytest.mark.parametrize(("part", "start", "end"), [("[10%:50%]", 1, 6), ("[5:8]", 5, 8), ("[-2:]", 10, 12)])
def test_slices(built, part, start, end):
    assert load(built("reviews").folder, "train" + part) == samples.reviews()["train"][start:end]


def test_a_nightly_export_appends_a_day_named_by_a_variable(tmp_path):
    text = (ROOT / "specs/warehouse.yaml").read_text()
    spec = tmp_path / "nightly.yaml"
    spec.write_text(text.replace("../examples/data/warehouse/dt=*", f"{samples.DATA}/warehouse/dt=${{DAY}}"))
    orders = samples.warehouse()["train"]
    for day, count in [("2026-01-30", 5), ("2026-01-31", 10)]:
        recordmill(f"--spec={spec}", "--append", f"--var=DAY={day}", "--version=2.1.0", cwd=tmp_path)
        assert load(tmp_path / "out/orders/2.1.0") == orders[:count]
    assert (
        rows(tfds.load("orders:2.1.0", data_dir=tmp_path / "out", split="train[4:6]", read_config=IN_ORDER))
        == orders[4:6]
    )


@pytest.mark.parametrize("flags", [[], ["--index"], ["--compression=gzip"], ["--compression=zlib"]])
def test_the_printed_python_runs(tmp_path, monkeypatch, flags):
    monkeypatch.chdir(tmp_path)
    summary = recordmill(f"--spec={ROOT}/specs/reviews.yaml", *flags, cwd=tmp_path)
    names = {}
    exec(textwrap.dedent(summary.split("Load it in Python:\n")[1]), names)
    assert len(list(names["ds"])) == 12
