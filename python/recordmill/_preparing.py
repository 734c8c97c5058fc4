"""Prepares single records as a build would, in a process that stays."""

from __future__ import annotations

import os
import subprocess
import tempfile
import threading
import weakref
from collections.abc import Iterable, Mapping
from typing import Any

from ._command import WRONG_CALL, Error, Path, Spec, as_flags, as_list, failure, spec_text, start

EXAMPLE, COLUMNS, BAD, DROPPED = "e", "c", "x", "k"


class Dropped(Error):
    """A build would drop the record. The message names the rule."""


class Server:
    """One process. Its pipes have no buffers with locks, which a fork could leave held."""

    def __init__(self, arguments: list[str], spec: Spec | bytes, folder: str) -> None:
        from . import _wire  # not at the top, where the command would wait for NumPy

        self.wire, self.encoder, self.unread = _wire, _wire.Encoder(), b""
        self.complaints = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        self.process = start(arguments, spec, stdin=subprocess.PIPE, stderr=self.complaints, bufsize=0, cwd=folder)
        assert self.process.stdin and self.process.stdout
        self.requests, self.answers = self.process.stdin.fileno(), self.process.stdout.fileno()
        self.close = weakref.finalize(self, end, self.process, self.complaints, os.getpid())
        self.decoder = _wire.Decoder(self.receive()[1])

    def read(self, size: int) -> bytes:
        pieces, length = [self.unread], len(self.unread)
        while length < size and (piece := os.read(self.answers, 1 << 16)):
            pieces.append(piece)
            length += len(piece)
        data = b"".join(pieces)
        self.unread = data[size:]
        return data[:size]

    def receive(self) -> tuple[str, Any, bytes]:
        answer = self.wire.receive(self)
        if not answer[0]:
            raise failure(self.process.wait(), self.complaints)
        return answer

    def exchange(self, request: bytes) -> tuple[str, Any, bytes]:
        unsent = memoryview(request)
        try:
            while unsent:
                unsent = unsent[os.write(self.requests, unsent) :]
        except BrokenPipeError:
            pass  # the lack of an answer says why
        return self.receive()


def end(process: subprocess.Popen[bytes], complaints: Any, owner: int) -> None:
    with complaints:
        if os.getpid() == owner:
            with process:
                process.kill()


class Preparer:
    """Gives a record the bytes and the features that a build of the spec would. Threads and forks may share it.

    learned is the folder of the dataset whose classes and figures are applied. without names features to leave out.
    """

    def __init__(
        self,
        spec: Spec,
        learned: Path | None = None,
        *,
        without: str | Iterable[str] = (),
        source: str | None = None,
        var: Mapping[str, Any] | None = None,
        allow_python: bool = False,
    ) -> None:
        left_out = ",".join(as_list(without) if isinstance(without, str) else without) or None
        flags = {"learned": learned, "without": left_out, "source": source, "var": var, "allow_python": allow_python}
        own_spec = spec_text(spec) if isinstance(spec, Mapping) else spec
        self._recipe = (["prepare", *as_flags(flags)], own_spec, os.getcwd())
        self._lock, self._is_closed = threading.Lock(), False
        self._server: Server | None = Server(*self._recipe)
        LIVING.add(self)

    def example(self, record: Mapping[str, Any]) -> bytes:
        """Returns the serialized tf.train.Example."""
        return self._ask(EXAMPLE, record)[2]

    def features(self, record: Mapping[str, Any]) -> dict[str, Any]:
        """Returns the record as read would give it."""
        server, sizes, data = self._ask(COLUMNS, record)
        return server.wire.rows(server.decoder.columns(sizes, data))[0]

    def _ask(self, kind: str, record: Mapping[str, Any]) -> tuple[Server, Any, bytes]:
        with self._lock:
            if self._is_closed:
                raise Error("the Preparer is closed", WRONG_CALL)
            server = self._server or Server(*self._recipe)
            try:
                request = b"".join(server.encoder.frame(kind, record))
            except (TypeError, ValueError) as error:
                raise Error(str(error)) from error
            # If the exchange is interrupted, its answer must never be taken for the next record's.
            self._server = None
            answer, value, data = server.exchange(request)
            self._server = server
        if answer == BAD:
            raise Error(value)
        if answer == DROPPED:
            raise Dropped(f"the record is dropped by the rule {value}")
        return server, value, data

    def close(self) -> None:
        with self._lock:
            if self._server:
                self._server.close()
            self._server, self._is_closed = None, True

    def __enter__(self) -> Preparer:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


LIVING: weakref.WeakSet[Preparer] = weakref.WeakSet()


def leave_the_parents_servers() -> None:
    for preparer in LIVING:
        preparer._lock, preparer._server = threading.Lock(), None


os.register_at_fork(after_in_child=leave_the_parents_servers)
