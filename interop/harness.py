"""Runs the binary under test. Imports no TensorFlow, so conftest.py can use it first."""

import json
import os
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent


def recordmill(*args: object, cwd: Path = ROOT) -> str:
    """Returns the standard output of a command that must succeed."""
    command = [os.path.abspath(os.environ["RECORDMILL"]), *map(str, args)]
    done = subprocess.run(command, cwd=cwd, capture_output=True, encoding="utf-8", check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


def cat(*args: object) -> list[Any]:
    return [json.loads(line) for line in recordmill("cat", *args).split("\n") if line]


@dataclass
class Dataset:
    folder: Path
    warnings: list[str]

    @property
    def tfds_warnings(self) -> list[str]:
        return [warning for warning in self.warnings if "TFDS cannot load" in warning]

    def shards(self, split: str = "train") -> list[str]:
        return sorted(map(str, self.folder.glob(f"*-{split}.*record-*[0-9]")))


def build(spec: Path, folder: Path, *flags: str) -> Dataset:
    report = json.loads(recordmill("build", f"--spec={spec}", f"--output={folder}", "--json", *flags))
    return Dataset(folder, report["warnings"])


@dataclass
class Mill:
    """Builds datasets named sample from Python values, under one folder."""

    folder: Path

    def write_spec(self, features: dict[str, Any], paths: str = "records.jsonl", **output: Any) -> Path:
        spec = self.folder / "spec.yaml"
        spec.write_text(
            json.dumps({"name": "sample", "input": {"paths": paths}, "output": output, "features": features})
        )
        return spec

    def write_records(self, records: Iterable[Any], name: str = "records.jsonl") -> None:
        (self.folder / name).write_text("".join(json.dumps(record) + "\n" for record in records))

    def build(self, features: dict[str, Any], records: Iterable[Any], **output: Any) -> Dataset:
        self.write_records(records)
        return build(self.write_spec(features, **output), self.folder / "out")

    def build_spec(self, *flags: str, **keys: Any) -> Dataset:
        spec = self.folder / "spec.yaml"
        spec.write_text(json.dumps({"name": "sample", "input": {"paths": "records.jsonl"}} | keys))
        return build(spec, self.folder / "out", *flags)
