"""Finds the program, and turns Python's values into its arguments."""

from __future__ import annotations

import contextlib
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from typing import IO, Any

Path = str | os.PathLike[str]
Spec = Path | Mapping[str, Any]

FAILURE, WRONG_CALL = 1, 2


class Error(Exception):
    """Recordmill has failed. exit_code is the command's, and result has the keys of --json after a build."""

    def __init__(self, message: str, exit_code: int = FAILURE, result: Mapping[str, Any] | None = None) -> None:
        super().__init__(message)
        self.message, self.exit_code, self.result = message, exit_code, result


def program() -> str:
    return os.environ.get("RECORDMILL") or os.path.join(os.path.dirname(os.path.abspath(__file__)), "bin", "recordmill")


def as_flags(options: Mapping[str, Any]) -> Iterator[str]:
    """A list repeats its flag, and a dict gives it NAME=VALUE for each item."""
    for name, value in options.items():
        if isinstance(value, Mapping):
            for key, given in value.items():
                yield from (f"--{name}={key}={one}" for one in as_list(given))
        elif isinstance(value, bool):
            yield f"--{name}={str(value).lower()}"
        elif value is not None:
            yield from (f"--{name}={one}" for one in as_list(value))


def as_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, (list, tuple)) else [value]


def spec_text(spec: Mapping[str, Any]) -> bytes:
    def plain(value: Any) -> Any:
        return value.tolist() if hasattr(value, "tolist") else os.fspath(value)

    return json.dumps(spec, ensure_ascii=False, indent=2, default=plain).encode()


def start(arguments: list[str], spec: Spec | bytes | None = None, **streams: Any) -> subprocess.Popen[bytes]:
    """The process has a session of its own, so that Ctrl-C reaches it once, and only if the caller passes it on."""
    with contextlib.ExitStack() as stack:
        if isinstance(spec, (Mapping, bytes)):
            file = stack.enter_context(tempfile.TemporaryFile())
            file.write(spec if isinstance(spec, bytes) else spec_text(spec))
            file.seek(0)
            spec, streams["pass_fds"] = f"/dev/fd/{file.fileno()}", [file.fileno()]
        command = [program(), arguments[0], *as_flags({"spec": spec}), *arguments[1:]]
        environment = {"RECORDMILL_PYTHON": sys.executable, **os.environ}
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, **streams}
        return subprocess.Popen(command, env=environment, start_new_session=True, **streams)


def failure(exit_code: int, complaints: IO[bytes]) -> Error:
    complaints.seek(0)
    message = complaints.read().decode(errors="replace").strip()
    return Error(message or f"recordmill has ended with the code {exit_code}", exit_code)


@contextlib.contextmanager
def output_of(*arguments: str) -> Iterator[IO[bytes]]:
    """Gives what a command prints, which must be read to its end. The command is stopped if the reader leaves early."""
    with tempfile.TemporaryFile() as complaints, start(list(arguments), stderr=complaints) as process:
        assert process.stdout
        try:
            yield process.stdout
        except BaseException:
            process.kill()
            raise
        if process.wait():
            raise failure(process.returncode, complaints)


def run(*arguments: str) -> bytes:
    with output_of(*arguments) as output:
        return output.read()
