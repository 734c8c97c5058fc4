"""The package recordmill: installing it, building, reading, and preparing single records."""

import concurrent.futures
import contextlib
import os
import signal
import subprocess
import sys
import time

import nbclient
import nbformat
import numpy as np
import pytest
import recordmill
import tensorflow_datasets as tfds
from harness import ROOT
from loading import IN_ORDER, serialized
from raw_records import DATA, READERS

CENSUS = ROOT / "specs/census.yaml"
PERSON = {"age": 40, "hours": 38, "workclass": "Private", "education": "Masters", "income": ">50K"}


def test_pip_installs_the_package_and_the_command(tmp_path):
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "v"], check=True)
    subprocess.run([tmp_path / "v/bin/pip", "install", "-q", ROOT], check=True)
    bare = {"env": {"PATH": str(tmp_path / "v/bin")}, "cwd": tmp_path, "check": True}
    subprocess.run(["recordmill", f"--spec={ROOT}/specs/reviews.yaml"], **bare)
    code = "import recordmill; assert len(list(recordmill.read('out/reviews/1.0.0'))) == 12"
    subprocess.run(["python", "-c", code], **bare)


def test_a_failure_has_the_commands_code_and_message(tmp_path):
    with pytest.raises(recordmill.Error, match="float33") as wrong:
        recordmill.build({"name": "d", "features": {"x": "float33"}}, output=tmp_path)
    with pytest.raises(recordmill.Error, match="unknown flag") as unknown:
        recordmill.build(CENSUS, shufle=True)
    with pytest.raises(recordmill.Error) as missing:
        recordmill.read(tmp_path)
    assert (wrong.value.exit_code, unknown.value.exit_code, missing.value.exit_code) == (2, 2, 1)


def test_ctrl_c_stops_a_build_and_publishes_nothing(tmp_path):
    (tmp_path / "f.py").write_text("import time\ndef f(path): open('began', 'w'); time.sleep(600)")
    spec = {"name": "d", "input": {"paths": "f.py", "python": "f.py:f"}, "features": {"n": "int64"}}
    # A shell starts a background job with the signal ignored.
    code = "import recordmill, signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
    code += f"recordmill.build({spec}, output='out', allow_python=True)"
    environment = os.environ | {"PYTHONPATH": str(ROOT / "python")}
    with subprocess.Popen([sys.executable, "-c", code], cwd=tmp_path, env=environment, stderr=subprocess.PIPE) as p:
        while not (tmp_path / "began").exists():
            assert p.poll() is None
            time.sleep(0.01)
        p.send_signal(signal.SIGINT)
        assert b"KeyboardInterrupt" in p.stderr.read()
    assert not (tmp_path / "out/manifest.json").exists()


def test_a_notebook_shows_the_progress_and_the_report(tmp_path, monkeypatch):
    (tmp_path / "f.py").write_text("import time\ndef f(path): yield {'n': 1}; time.sleep(path.endswith('b'))")
    for name in "ab":
        (tmp_path / name).write_text("-")
    spec = {"name": "d", "input": {"paths": ["a", "b"], "python": "f.py:f"}, "features": {"n": "int64"}}
    cell = nbformat.v4.new_code_cell(f"import recordmill; recordmill.build({spec}, allow_python=True)")
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "python"))
    monkeypatch.chdir(tmp_path)
    nbclient.execute(nbformat.v4.new_notebook(cells=[cell]))
    *printed, shown = cell.outputs
    assert "\rreading [" in "".join(output.text for output in printed) and "<iframe" in shown.data["text/html"]


def as_lists(value):
    return [as_lists(item) for item in value] if isinstance(value, list) else np.asarray(value).tolist()


def same(ours, theirs):
    if isinstance(theirs, dict):
        return all(same(ours[name], value) for name, value in theirs.items())
    if hasattr(theirs, "to_list"):
        return as_lists(ours) == theirs.to_list()
    if np.asarray(theirs).dtype.kind in "OS":
        return [text.encode() for text in np.array(ours, object).flat] == list(np.array(theirs, object).flat)
    return np.array_equal(ours, theirs) and (np.ndim(theirs) == 0 or ours.dtype == theirs.dtype)


@pytest.mark.parametrize("name", ["census", "taxi", "tokens", "movielens", "commands", "forecast", "pretraining"])
def test_read_gives_what_tfds_does(recipe, name):

    theirs = tfds.as_numpy(tfds.builder_from_directory(recipe(name)).as_dataset("train", read_config=IN_ORDER))
    for ours, wanted in zip(recordmill.read(recipe(name)), theirs, strict=True):
        assert same(ours, wanted)


@pytest.mark.parametrize("container", ["tfrecord", "array_record"])
def test_the_workers_shares_make_up_the_split(mill, container):
    folder = mill.build({"n": "int64"}, [{"n": n} for n in range(5000)], num_shards=3, container=container).folder
    shares = [recordmill.read(folder, worker=worker, workers=7) for worker in range(7)]
    assert [record["n"] for share in shares for record in share] == list(range(5000))
    assert {len(share) for share in shares} == {714, 715}


def test_a_damaged_shard_is_an_error_and_no_early_end(mill):
    dataset = mill.build({"n": "int64"}, [{"n": n} for n in range(100)])
    with open(dataset.shards()[0], "r+b") as shard:
        shard.seek(500)
        shard.write(b"damage")
    with pytest.raises(recordmill.Error, match="tfrecord"):
        list(recordmill.read(dataset.folder))


@pytest.mark.parametrize("path", sorted(ROOT.glob("specs/*.yaml")), ids=lambda path: path.stem)
def test_a_preparer_gives_the_bytes_of_the_shards(recipe, path, monkeypatch):
    if path.stem not in READERS:
        with pytest.raises(recordmill.Error, match="needs a build"):
            recordmill.Preparer(path)
        return
    folder, (start, read_raw) = recipe(path.stem), READERS[path.stem]
    stored = set(serialized(sorted(map(str, folder.glob("*.tfrecord-*[0-9]")))))
    monkeypatch.chdir(DATA / start)
    prepared = []
    learned = folder if (folder / "learned.json").exists() else None
    with recordmill.Preparer(path, learned, source="tutoring" if path.stem == "chat_layouts" else None) as preparer:
        for record in read_raw():
            with contextlib.suppress(recordmill.Dropped):
                prepared.append(preparer.example(record))
    assert prepared and set(prepared) <= stored


@pytest.fixture
def census(recipe):
    with recordmill.Preparer(CENSUS, learned=recipe("census")) as preparer:
        yield preparer


def test_a_bad_record_leaves_the_preparer_working(census):
    wanted = census.example(PERSON)
    for bad in PERSON | {"age": "old"}, PERSON | {"age": object()}, [1]:
        with pytest.raises(recordmill.Error):
            census.example(bad)
    assert census.example(PERSON) == wanted


def test_threads_and_forks_each_get_their_own_answers(census):
    def answers():
        return [census.example(PERSON | {"age": age}) for age in range(200)]

    wanted = answers()
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        others = [pool.submit(answers) for _ in range(8)]
        if (child := os.fork()) == 0:
            os._exit(answers() != wanted)
        assert all(other.result() == wanted for other in others)
    assert os.waitpid(child, 0)[1] == 0 and len(set(wanted)) == 200
