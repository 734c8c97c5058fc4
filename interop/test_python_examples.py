"""The examples in examples/python, and the code in docs/python.md."""

import json
import os
import re
import runpy
import shutil
import subprocess
import sys
import urllib.request

import numpy as np
import recordmill
import tensorflow_datasets as tfds
from harness import ROOT


def built(name, folder):
    return recordmill.build(ROOT / f"examples/python/{name}.yaml", output=folder, allow_python=True)["output"]


def test_hdf5_to_rlds(tmp_path):
    episodes = tfds.as_numpy(tfds.builder_from_directory(built("episodes", tmp_path)).as_dataset("train"))
    steps = [list(episode["steps"]) for episode in episodes]
    assert list(map(len, steps)) == [3, 4, 2]
    last = steps[2][1]
    assert last["is_last"] and last["language_instruction"] == b"open the drawer" and last["action"][0] == -7 / 8
    assert np.abs(last["observation"]["image"] - np.array([90, 100, 110])).max() <= 2


def test_the_language_filter(tmp_path):
    kept = [record["text"].split(",")[0] for record in recordmill.read(built("language", tmp_path))]
    assert kept == ["Good morning", "Hello", "Good evening"]


def test_embeddings(tmp_path, monkeypatch):
    monkeypatch.setenv("MODEL_FOLDER", str(ROOT / "build/models/all-MiniLM-L6-v2"))
    train, _, railway, _, soup = (record["embedding"] for record in recordmill.read(built("embeddings", tmp_path)))
    assert train @ railway > train @ soup + 0.1 and abs(train @ train - 1) < 1e-5


def test_serving_a_census_model(tmp_path):
    command = [sys.executable, ROOT / "examples/python/serve_census.py", tmp_path]
    environment = os.environ | {"PYTHONPATH": str(ROOT / "python")}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as server:
        try:
            url, ask = (
                server.stdout.readline().strip(),
                urllib.request.build_opener(urllib.request.ProxyHandler({})).open,
            )
            person = {"age": 31, "hours": 60, "workclass": "Self-emp", "education": "HS-grad"}  # a record of the input
            served = json.load(ask(url, json.dumps(person).encode()))["high_income"]
        finally:
            server.kill()
    example = runpy.run_path(command[1])
    weights, records = example["train"](tmp_path), [*recordmill.read(tmp_path), *recordmill.read(tmp_path, "test")]
    assert served in [example["predict"](weights, example["inputs"](record)) for record in records]


def test_the_code_in_the_manual(tmp_path, monkeypatch):
    for folder in "specs", "examples":
        shutil.copytree(ROOT / folder, tmp_path / folder)
    monkeypatch.chdir(tmp_path)
    names = {}
    for code in re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL):
        exec(code, names)
    assert names["features"]["workclass"] >= 0 and "income" not in names["features"]
