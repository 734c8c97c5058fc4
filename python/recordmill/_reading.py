"""Reads the records of a dataset."""

from __future__ import annotations

import html
import json
import os
import tempfile
from collections.abc import Iterable, Iterator
from typing import Any

from ._command import WRONG_CALL, Error, Path, as_flags, output_of, run


class Dataset:
    """Some records of a split. It can be iterated many times and has a length, and a notebook shows its report."""

    def __init__(self, folder: str, split: str, indices: range, features: str | None) -> None:
        self.folder, self.split = folder, split
        self._indices, self._features = indices, features

    def __len__(self) -> int:
        return len(self._indices)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        from . import _wire

        for batch in self.batches():
            yield from _wire.rows(batch)

    def batches(self) -> Iterator[dict[str, Any]]:
        """Gives the same records as dicts of columns, of any length."""
        from . import _wire  # not at the top, where the command would wait for NumPy

        if not self._indices:
            return
        choice = {"split": self.split, "index": self._indices.start, "limit": len(self), "features": self._features}
        with output_of("cat", "--format=columns", *as_flags(choice), "--", self.folder) as output:
            decoder = _wire.Decoder(_wire.receive(output)[1] or [])
            while (frame := _wire.receive(output))[0]:
                yield decoder.columns(frame[1], frame[2])

    def __repr__(self) -> str:
        return f"<{len(self)} records of the split {self.split} in {self.folder}>"

    def _repr_html_(self) -> str:
        return report(self.folder)


def read(
    folder: Path, split: str = "train", *, features: Iterable[str] | None = None, worker: int = 0, workers: int = 1
) -> Dataset:
    """Returns a split's records in their stored order, or the share of one worker among several, counted from 0."""
    if not 0 <= worker < workers:
        raise Error(f"worker must be from 0 to {workers - 1}, and is {worker}", WRONG_CALL)
    folder = os.fspath(folder)
    folder = folder if "://" in folder else os.path.abspath(folder)
    splits = json.loads(run("inspect", "--json", "--", folder))["splits"]
    counts = {one["name"]: one["records"] for one in splits}
    if split not in counts:
        raise Error(f"{folder} has no split {split!r}; it has {', '.join(counts)}", WRONG_CALL)
    indices = range(counts[split] * worker // workers, counts[split] * (worker + 1) // workers)
    names = features if features is None or isinstance(features, str) else ",".join(features)
    if names == "":
        raise Error("features names none; leave it out to read them all", WRONG_CALL)
    return Dataset(folder, split, indices, names)


def report(folder: str) -> str:
    """Returns it in a frame, which keeps its styles and its text apart from the notebook."""
    with tempfile.TemporaryDirectory() as scratch:
        page = os.path.join(scratch, "report.html")
        run("inspect", f"--html={page}", "--", folder)
        with open(page, encoding="utf-8") as file:
            return f'<iframe sandbox width="100%" height="600" srcdoc="{html.escape(file.read())}"></iframe>'
