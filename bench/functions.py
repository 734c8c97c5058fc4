"""The Python package and Python functions: a step, HDF5 to RLDS, reading, and preparing single records."""

import argparse
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from statistics import median

import h5py
import numpy as np
from everyday import write_inputs
from harness import BENCH, RECORDMILL, Table, build, scratch
from inputs import SEED
from peers import ENVIRONMENT, python
from photos import made_up
from steps import save
from workloads import AMOUNTS, TRIPS

EXAMPLES = BENCH.parent / "examples/python"
FILES, DEMOS, FRAMES, SIDE = 4, 10, 100, 224


def define(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--runs", type=int, default=5)


def step(folder: Path, runs: int) -> dict[str, object]:
    plain = write_inputs(folder, 1_000_000)[folder / "trips.parquet"]
    (folder / "double.py").write_text("def double(columns): return {k: 2 * v for k, v in columns.items()}")
    call = {"function": "double.py:double", "takes": AMOUNTS, "features": dict.fromkeys(AMOUNTS, "float32")}
    keys = {"input": {"paths": "trips.parquet"}, "features": TRIPS, "steps": [{"python": call}]}
    spec, out = save(folder / "step.yaml", keys), folder / "trips"
    turns = [(build(spec, out, "--allow_python").seconds, build(plain, out).seconds) for _ in range(runs)]
    own, other = map(median, zip(*turns, strict=True))
    return {"case": "a step on ten floats", "s": own, "against": "no step", "times as fast": other / own}


def write_demos(folder: Path, files: int) -> None:
    r = np.random.default_rng(SEED)
    scene = np.asarray(made_up(r))
    folder.mkdir()
    for number in range(files):
        with h5py.File(folder / f"{number}.hdf5", "w") as file:
            for demo in (file.create_group(f"data/demo_{i}") for i in range(DEMOS)):
                top, left = r.integers(0, 2000, 2)
                demo["obs/camera"] = [scene[top + i :, left + i :][:SIDE, :SIDE] for i in range(FRAMES)]
                demo["obs/joints"], demo["actions"] = r.normal(size=(2, FRAMES, 7)).astype("f4")
                demo.attrs["instruction"] = "lift the block"


def script(*arguments: object) -> float:
    """Returns the seconds by its own clock, without its imports."""
    command = [*python("functions_script.py"), *map(str, arguments)]
    return float(
        subprocess.run(command, env=os.environ | ENVIRONMENT, capture_output=True, check=True).stdout.split()[-1]
    )


def episodes(folder: Path) -> Iterable[dict[str, object]]:
    """The example stores PNG, as the usual builders for RLDS do."""
    spec = (EXAMPLES / "episodes.yaml").read_text().replace("episodes.py", str(EXAMPLES / "episodes.py"))
    for kind, files in ("png", FILES // 2), ("jpeg", FILES), ("jpeg", 5 * FILES):
        demos = folder / "demos"
        write_demos(demos, files)
        (folder / "episodes.yaml").write_text(spec.replace("image: image", f"image: {{type: image, store_as: {kind}}}"))
        own = [build(folder / "episodes.yaml", folder / "out", "--allow_python", f"--input={demos}") for _ in range(3)]
        seconds = median(run.seconds for run in own)
        row: dict[str, object] = {"case": f"{files * DEMOS * FRAMES:,} frames of HDF5 as {kind}", "s": seconds}
        ratio = script("build", demos, folder / f"tfds{files}", kind) / seconds
        yield row | {"against": "a TFDS builder", "times as fast": ratio, "peak MiB": max(run.peak_mib for run in own)}
        shutil.rmtree(demos)


def timed(work: Callable[[], object], runs: int) -> float:
    def once() -> float:
        began = time.perf_counter()
        work()
        return time.perf_counter() - began

    return median(once() for _ in range(runs))


def package(folder: Path, runs: int) -> Iterable[dict[str, object]]:
    sys.path.append(str(BENCH.parent / "python"))
    import recordmill

    for name, limit in ("trips.parquet", 50_000), ("vectors.jsonl", 24_000):
        build(folder / f"{name}.yaml", folder / "out", f"--limit={limit}")
        seconds = timed(lambda: sum(1 for _ in recordmill.read(folder / "out")), runs)
        ratio = script("read", folder / "out") / seconds
        yield {"case": f"read {limit:,} of {name}", "s": seconds, "against": "tfds.as_numpy", "times as fast": ratio}
    census, person = BENCH.parent / "specs/census.yaml", {"age": 40, "hours": 38, "education": "Masters"}
    build(census, folder / "out")
    with recordmill.Preparer(census, folder / "out", without="income") as preparer:
        each = timed(lambda: preparer.example(person), 10_000), timed(lambda: preparer.features(person), 10_000)
    yield {"case": "Preparer.example", "µs": 1e6 * each[0]}
    yield {"case": "Preparer.features", "µs": 1e6 * each[1]}


def run(options: argparse.Namespace, table: Table) -> None:
    os.environ.update(RECORDMILL=RECORDMILL, RECORDMILL_PYTHON=sys.executable)
    with scratch(options.data) as folder:
        table.add(step(folder, options.runs))
        for row in package(folder, options.runs):
            table.add(row)
        for row in episodes(folder):
            table.add(row)
    table.notes.append(f"The median of {options.runs} runs. The peak is that of the largest process.")
