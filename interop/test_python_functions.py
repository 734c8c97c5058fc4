"""The step python and input.python, with real interpreters."""

import json
import os
import signal
import subprocess
import sys
import textwrap
import time
import zipfile

import psutil
import pytest
import recordmill
from harness import cat


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("RECORDMILL_PYTHON", sys.executable)


def write(name, text):
    with open(name, "w") as file:
        file.write(textwrap.dedent(text))


def with_step(code, records, features, gives, **step):
    write("f.py", code)
    write("in.jsonl", "".join(json.dumps(record) + "\n" for record in records))
    python = {"function": "f.py:f", "takes": list(features), "features": gives} | step
    return {"name": "d", "input": {"paths": "in.jsonl"}, "features": features, "steps": [{"python": python}]}


def numbers(code, count=10, **step):
    return with_step(code, [{"n": n} for n in range(count)], {"n": "int64"}, {"m": "int64"}, **step)


def with_reader(code, features, **files):
    write("f.py", code)
    for name, text in files.items():
        write(name + ".dat", text)
    return {"name": "d", "input": {"paths": "*.dat", "python": "f.py:f"}, "features": features}


def build(spec, **flags):
    return recordmill.build(spec, output="out", allow_python=True, **flags)


def column(name):
    return [record[name] for record in recordmill.read("out")]


def rejects():
    with open("out/rejected.jsonl") as file:
        return [json.loads(line) for line in file]


def test_each_kind_of_column_goes_there_and_back():
    features = {
        "small": "uint8",
        "huge": "uint64",
        "gaps": {"dtype": "float32", "optional": True},
        "flag": "bool",
        "text": "string",
        "raw": "bytes",
        "matrix": {"dtype": "float32", "shape": [2, 2]},
        "ragged": {"dtype": "int32", "sequence_rank": 2},
        "when": {"type": "timestamp", "unit": "ms"},
        "label": {"type": "class_label", "names": ["a", "b"]},
        "any": "json",
        "items": {"sequence_rank": 1, "features": {"k": "string", "v": "int64"}},
    }
    first = {"small": 255, "huge": 2**64 - 1, "gaps": 0.1, "flag": True, "text": "é\0", "raw": {"b64": "/w=="}}
    first |= {"matrix": [[1, 2], [3, 4]], "ragged": [[1], [], [2, 3]], "when": "2026-01-02T03:04:05.678Z"}
    first |= {"label": "b", "any": {"x": [1, None]}, "items": [{"k": "a", "v": 1}]}
    second = first | {"gaps": None, "ragged": [], "items": [], "label": "a"}
    code = """
        def f(c):
            print("this does no harm")
            arrays = {name: str(column.dtype) for name, column in c.items() if not isinstance(column, list)}
            assert arrays == {"small": "uint8", "huge": "uint64", "flag": "bool", "matrix": "float32",
                              "when": "datetime64[ms]"}, arrays
            return {"new_" + name: column for name, column in c.items()}
    """
    build(with_step(code, [first, second], features, {"new_" + name: kind for name, kind in features.items()}))
    for record in cat(os.path.abspath("out")):
        assert {name: record.get("new_" + name) for name in features} == {name: record.get(name) for name in features}


def test_an_exception_costs_only_the_record_that_raised_it():
    spec = numbers("def f(c):\n  return {'m': [60 // (n % 4) for n in c['n'].tolist()]}", 7)
    with pytest.raises(recordmill.Error, match=r"in.jsonl:1: .*f.py:2: .*ZeroDivisionError"):
        build(spec)
    build(spec, max_bad_records=2)
    assert column("m") == [60, 30, 20, 60, 30] and [r["line"] for r in rejects()] == [1, 5]


def test_what_comes_back_meets_the_rules_for_input():
    build(numbers("def f(c): return {'m': c['n'] / 2}", 4), max_bad_records=2)
    assert column("m") == [0, 1] and {r["feature"] for r in rejects()} == {"m"}


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("return {'m': c['n'][1:]}", "given 10 records, and has returned 9"),
        ("return {'x': c['n']}", "the features read"),
        ("import os; os._exit(3)", "in.jsonl.*has ended"),
        ("import time; time.sleep(600)", "in.jsonl.*not answered within 2s"),
        ("return (", "SyntaxError"),
    ],
)
def test_a_function_that_cannot_work_fails_the_build(body, message):
    with pytest.raises(recordmill.Error, match=message):
        build(numbers("def f(c): " + body, timeout="2s"), max_bad_records=-1, limit=10)
    assert not os.path.exists("out/manifest.json")


def test_a_module_is_imported_once_in_each_interpreter():
    code = """
        import os
        with open("imports", "a") as log: print(os.getpid(), file=log)
        def f(c): return {"m": [len(c["n"])] * len(c["n"])}
    """
    build(numbers(code, 5000, batch_size=7), threads=2)
    with open("imports") as log:
        assert len(log.readlines()) <= 2 and max(column("m")) == 7


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGKILL])
def test_no_interpreter_outlives_the_build(sent):
    write("s.yaml", json.dumps(numbers("import time\ndef f(c): open('began', 'w'); time.sleep(600)")))
    with subprocess.Popen([os.environ["RECORDMILL"], "--spec=s.yaml", "--allow_python"]) as process:
        while not os.path.exists("began"):
            assert process.poll() is None
            time.sleep(0.01)
        children = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(sent)
    _, left = psutil.wait_procs(children, timeout=3)
    assert children and all(child.status() == psutil.STATUS_ZOMBIE for child in left)


@pytest.mark.parametrize("command", ["build", "check", "preview", "prepare"])
def test_nothing_runs_without_leave(command):
    write("s.yaml", json.dumps(numbers("open('ran', 'w')")))
    done = subprocess.run([os.environ["RECORDMILL"], command, "--spec=s.yaml"], capture_output=True, text=True)
    assert done.returncode == 2 and "--allow_python" in done.stderr and not os.path.exists("ran")


def test_a_dataset_is_read_and_resharded_without_its_function():
    build(numbers("open('ran', 'w')\ndef f(c): return {'m': c['n']}"))
    os.remove("ran")
    recordmill.build(input="out", output="again", num_shards=2)
    assert list(recordmill.read("again")) == list(recordmill.read("out")) and not os.path.exists("ran")


def test_the_code_counts_in_the_fingerprint_with_what_it_imports():
    spec = numbers("from factor import K\ndef f(c): return {'m': c['n'] * K}", 2)
    write("factor.py", "K = 2")
    assert [build(spec, sync=True)["status"] for _ in range(2)] == ["built", "up_to_date"]
    write("factor.py", "K = 3")
    with pytest.raises(recordmill.Error, match="Python"):
        build(spec, append=True)
    build(spec, sync=True)
    assert column("m") == [0, 3]


LINES = "def f(path):\n  for line in open(path): yield {'n': int(line)}"


def test_a_readers_files_are_appended_and_synced():
    spec = with_reader(LINES, {"n": "int64"}, a="1\n2\n")
    build(spec, append=True)
    write("b.dat", "3\n")
    assert build(spec, append=True)["records"] == 1
    write("a.dat", "40\n")
    build(spec, sync=True)
    assert sorted(column("n")) == [3, 40]
    write("f.py", LINES.replace("int(line)", "-int(line)"))
    with pytest.raises(recordmill.Error, match="the Python of the input has changed"):
        build(spec, append=True)
    build(spec, sync=True)
    assert sorted(column("n")) == [-40, -3]


def test_a_readers_file_that_has_moved_is_refused():
    spec = with_reader(LINES, {"n": "int64"}, a="1\n")
    build(spec, append=True)
    os.rename("a.dat", "b.dat")
    with pytest.raises(recordmill.Error, match="reads its path"):
        build(spec, append=True)
    write("b.dat", "1\n2\n")
    with pytest.raises(recordmill.Error, match="seems to repeat records of a.dat"):
        build(spec, append=True)


@pytest.mark.parametrize(
    "returned",
    [
        "pd.Series([2**53 + 1, None], dtype='Int64')",
        "pd.array([2**53 + 1, None])",
        "pd.Categorical([2**53 + 1, None])",
        "[2**53 + 1, np.ma.masked]",
    ],
)
def test_a_gap_in_a_column_rounds_no_other_value(returned):
    code = f"import numpy as np, pandas as pd\ndef f(c): return {{'m': {returned}}}"
    build(with_step(code, [{"n": 0}, {"n": 1}], {"n": "int64"}, {"m": {"dtype": "int64", "default": 7}}))
    assert column("m") == [2**53 + 1, 7]


def test_a_file_that_is_imported_by_its_name_is_shipped_or_refused():
    write("factor.py", "K = 2")
    code = "try: K = __import__(%s).K\nexcept ImportError: K = 0\ndef f(c): return {'m': c['n'] * K}"
    with pytest.raises(recordmill.Error, match="add: import factor"):
        build(numbers(code % "str('factor')", 2))
    build(numbers(code % "'factor'", 2))
    assert column("m") == [0, 2]


def test_a_preparer_reads_by_the_fields_of_its_source():
    sources = {"a": "a.jsonl", "b": {"paths": "b.jsonl", "fields": {"v": "w"}}}
    spec = {"name": "d", "input": {"sources": sources}, "features": {"v": {"dtype": "int64", "default": 0}}}
    with recordmill.Preparer(spec, source="b") as preparer:
        assert preparer.features({"v": 1, "w": 6}) == {"v": 6}


def test_a_reader_that_raises_loses_the_rest_of_its_file_in_the_open():
    spec = with_reader(LINES, {"n": "int64"}, a="1\nx\n2\n", b="3\n")
    with pytest.raises(recordmill.Error, match="a.dat.*ValueError"):
        build(spec)
    build(spec, max_bad_records=1)
    assert column("n") == [1, 3] and rejects()[0]["kind"] == "rest_of_file"


def test_a_reader_is_held_back_and_may_be_endless():
    code = "import itertools\ndef f(path):\n  for n in itertools.count(): yield {'n': n}"
    build(with_reader(code, {"n": "int64"}, a="-"), limit=1000)
    assert column("n") == list(range(1000))


def test_a_reader_gets_a_member_of_an_archive_as_a_file():
    spec = with_reader(LINES, {"n": "int64"})
    with zipfile.ZipFile("all.zip", "w") as archive:
        archive.writestr("a.dat", "7\n")
    build(spec, input="all.zip/*.dat")
    assert column("n") == [7]
