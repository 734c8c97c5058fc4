"""What an interpreter of a build runs. It takes requests on descriptor 3, and answers on 4, so a print does no harm."""

from __future__ import annotations

import importlib
import json
import linecache
import os
import sys
import threading
import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

import wire

TRACEBACK_LINES = 6
NOT_USERS = ("<", os.path.dirname(json.__file__))


class Shipped:
    """Imports the user's files as the launcher read them, which is what the fingerprint covers."""

    def __init__(self, folder: str, sources: dict[str, str]) -> None:
        self.folder, self.sources = folder, sources

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in self.sources else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        """The usual one will do."""

    def exec_module(self, module: ModuleType) -> None:
        file, source = os.path.join(self.folder, module.__name__ + ".py"), self.sources[module.__name__]
        module.__file__, linecache.cache[file] = file, (len(source), None, source.splitlines(True), file)
        exec(compile(source.encode(), file, "exec"), module.__dict__)


class Misuse(Exception):
    """The function is wrong for every record."""


class Unshipped:
    """The last finder. Without it, code that catches ImportError would go on without a file that lies beside it."""

    def __init__(self, folder: str) -> None:
        self.folder = folder

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if path is None and os.path.isfile(os.path.join(self.folder, name + ".py")):
            raise Misuse(f"it imports {name}.py by a computed name, which no build can follow; add: import {name}")


def last_lines(error: BaseException, folder: str) -> str:
    """Leaves out the frames above the user's code, and the folder, so that rejected.jsonl is the same anywhere."""
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if not frame.filename.startswith(NOT_USERS)]
    lines = [f"{os.path.relpath(f.filename, folder)}:{f.lineno}: {f.line}" for f in frames[-TRACEBACK_LINES:]]
    return " | ".join([*lines, " ".join("".join(traceback.format_exception_only(error)).split())])


class Worker:
    def __init__(self) -> None:
        self.requests, self.answers = open(3, "rb"), open(4, "wb")  # noqa: SIM115
        for descriptor in 3, 4:
            os.set_inheritable(descriptor, False)
        self.encoder, self.folder = wire.Encoder(), "."
        self.function: Callable[[Any], Any]

    def send(self, kind: str, value: Any = None) -> None:
        wire.send(self.answers, self.encoder.frame(kind, value))

    def load(self, code: dict[str, Any]) -> None:
        self.folder = code["Folder"]
        sys.meta_path.insert(0, Shipped(self.folder, code["Sources"]))
        sys.meta_path.append(Unshipped(self.folder))
        sys.modules.pop(code["Module"], None)  # the file may be named as one that is loaded
        self.function = getattr(importlib.import_module(code["Module"]), code["Function"])

    def serve(self) -> None:
        self.load(wire.receive(self.requests)[1])
        while (request := wire.receive(self.requests))[0]:
            kind, value, data = request
            if kind == "d":
                decoder, self.wanted = wire.Decoder(value["Takes"]), value["Gives"]
            elif kind == "c":
                self.apply(decoder, value, data)
            else:
                self.read(value)

    def apply(self, decoder: wire.Decoder, sizes: list[int], data: bytes) -> None:
        """Answers with the results of all the records or, if it raises, of halves, until the bad ones stand alone."""
        pending = [(0, sizes[0])]
        while pending:
            start, end = pending.pop()
            # Anew each time, since the function may have changed them.
            given = {name: column[start:end] for name, column in decoder.columns(sizes, data).items()}
            try:
                answer = self.encoder.frame("c", self.checked(self.function(given), end - start))
            except Misuse:
                raise
            except Exception as error:
                if end - start > 1:
                    pending += [((start + end) // 2, end), (start, (start + end) // 2)]
                    continue
                answer = self.encoder.frame("x", last_lines(error, self.folder))
            wire.send(self.answers, answer)

    def checked(self, result: Any, count: int) -> list[Any]:
        if hasattr(result, "to_pydict"):
            result = result.to_pydict()
        if not hasattr(result, "keys"):
            raise Misuse(f"it must return a dict of columns, and has returned a {type(result).__name__}")
        if not any(name in result for name in self.wanted):
            raise Misuse(f"it has returned the columns {list(result.keys())}, and the features read {self.wanted}")
        columns = [result[name] if name in result else [None] * count for name in self.wanted]  # noqa: SIM401
        for name, column in zip(self.wanted, columns, strict=True):
            has_length = hasattr(column, "__len__") and getattr(column, "ndim", 1) > 0
            is_column = has_length and not isinstance(column, (str, bytes, Mapping))
            if not is_column or len(column) != count:
                size = f"{len(column)} values" if is_column else "one value"
                raise Misuse(f"it was given {count} records, and has returned {size} for {name!r}")
        return [list(column) if isinstance(column, range) else column for column in columns]

    def records(self, path: str) -> Iterator[Any]:
        result = self.function(path)
        if isinstance(result, (Mapping, str)) or not isinstance(result, Iterable):
            raise Misuse(f"it must yield dicts, and has returned a {type(result).__name__}")
        yield from result

    def read(self, path: str) -> None:
        """Writing blocks while the pipe is full, so the function is never far ahead."""
        try:
            for record in self.records(path):
                try:
                    answer = self.encoder.frame("r", record)
                except Exception as error:
                    answer = self.encoder.frame("x", last_lines(error, self.folder))
                wire.send(self.answers, answer)
        except Misuse:
            raise
        except Exception as error:
            self.send("l", last_lines(error, self.folder))
        self.send("e")


def end_with_the_build() -> None:
    """Descriptor 5 is never written to, and ends when the build's process does."""
    os.read(5, 1)
    os.killpg(0, 9)


def main() -> None:
    threading.Thread(target=end_with_the_build, daemon=True).start()
    worker = Worker()
    try:
        worker.serve()
    except Misuse as error:
        worker.send("f", str(error))
    except Exception as error:
        worker.send("f", last_lines(error, worker.folder))
