"""A build warns of a feature exactly when TFDS cannot return its values."""

import json
import re

import grid
import numpy as np
import pytest
import tensorflow as tf
import tensorflow_datasets as tfds
from by_index import listed
from harness import Mill
from loading import load, rows

CASES = {str(case): case for case in grid.cases()}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """One dataset holds the whole grid. Its last record lacks every optional feature."""
    records = [{}, {}, {}, {}]
    for name, case in CASES.items():
        inputs = [given for given, _ in case.records()]
        for record, given in zip(records, [*inputs, None if case.optional else inputs[0]], strict=True):
            record[name] = given
    dataset = Mill(tmp_path_factory.mktemp("grid")).build({name: c.feature() for name, c in CASES.items()}, records)
    connectors = json.loads((dataset.folder / "features.json").read_text())["featuresDict"]["features"]
    warned = {re.search(r'feature "([^"/]*)', warning)[1] for warning in dataset.tfds_warnings}
    return tf.data.TFRecordDataset(dataset.shards()), connectors, warned


def check_missing(case, loaded):
    loaded = loaded["member"] if case.grouped else loaded
    if case.sequence or None in case.own:
        assert np.size(loaded) == 0
    else:
        assert loaded == np.full(case.own, case.kind.filler).tolist() if case.own else loaded == case.kind.filler


def check_values(case, serialized, connector):
    features = tfds.features.FeaturesDict({str(case): tfds.features.FeatureConnector.from_json(connector)})
    *loaded, last = [row[str(case)] for row in rows(serialized.map(features.deserialize_example))]
    assert loaded == [expected for _, expected in case.records()]
    if case.optional:
        check_missing(case, last)


@pytest.mark.parametrize("name", CASES)
def test_a_feature_loads_unless_it_is_warned_of(built, name):
    serialized, connectors, warned = built
    if name in warned:
        with pytest.raises((AssertionError, KeyError, NotImplementedError, TypeError, ValueError, tf.errors.OpError)):
            check_values(CASES[name], serialized, connectors[name])
    else:
        check_values(CASES[name], serialized, connectors[name])


@pytest.mark.parametrize("name", CASES)
def test_data_source_decodes_a_feature_unless_it_is_warned_of(mill, name):
    case = CASES[name]
    records = [{name: given} for given, _ in case.records()] + [{}] * case.optional
    dataset = mill.build({name: case.feature()}, records, container="array_record")

    def check():
        source = tfds.builder_from_directory(dataset.folder).as_data_source(split="train")
        loaded = [listed(source[index][name]) for index in range(len(source))]
        assert loaded[:3] == [expected for _, expected in case.records()]
        assert loaded[3:] in ([], [None], [{"member": None}])

    if dataset.tfds_warnings:
        failures = AssertionError, AttributeError, OSError, RuntimeError, TypeError, ValueError, ZeroDivisionError
        with pytest.raises(failures):
            check()
    else:
        check()


@pytest.mark.parametrize("output", [{"compression": "gzip"}, {"compression": "zlib"}, {"record": "sequence_example"}])
def test_an_output_that_tfds_cannot_read_is_warned_of(mill, output):
    dataset = mill.build({"n": {"dtype": "int64", "shape": [2], "sequence_rank": 1}}, [{"n": [1, 2]}], **output)
    assert len(dataset.tfds_warnings) == 1
    with pytest.raises(tf.errors.OpError):
        load(dataset.folder)
