"""The Python in docs/loading.md runs."""

import re
import subprocess
import sys

import pytest
import samples
from harness import ROOT, recordmill
from loading import rows

PAGE = (ROOT / "docs/loading.md").read_text()
BY_INDEX, TFDS, TF_DATA, TFRECORD = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)


@pytest.fixture(autouse=True)
def reviews(tmp_path, monkeypatch):
    recordmill(f"--spec={ROOT}/specs/reviews.yaml", "--index", cwd=tmp_path)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("code", [TFDS, TF_DATA], ids=["tfds", "tf.data"])
def test_tensorflow_examples(code):
    names = {}
    exec(code, names)
    tokens = {record["id"]: record["tokens"] for record in rows(names["ds"])}
    assert tokens == {record["id"]: record["tokens"] for record in samples.reviews()["train"]}


def test_the_example_by_index(tmp_path):
    recordmill(f"--spec={ROOT}/specs/reviews.yaml", "--container=array_record", "--overwrite", cwd=tmp_path)
    names = {}
    exec(BY_INDEX, names)
    assert names["ds"][0].shape == (4, 4)


def test_tfrecord_example():
    assert len(subprocess.check_output([sys.executable, "-c", TFRECORD]).splitlines()) == 3
