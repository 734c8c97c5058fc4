"""Runs a build, and shows its progress."""

from __future__ import annotations

import codecs
import errno
import json
import os
import pty
import signal
import sys
import tempfile
import tty
from typing import Any

from ._command import WRONG_CALL, Error, Spec, as_flags, start
from ._reading import report

CLEAR_TO_THE_END = "\x1b[K"
BAR_WIDTH = 80


class Result(dict[str, Any]):
    """Has the keys of --json. A notebook shows the dataset's report for it."""

    def _repr_html_(self) -> str | None:
        return report(self["output"]) if self["status"] not in ("dry_run", "submitted") else None


def build(spec: Spec | None = None, **flags: Any) -> Result:
    """Builds the dataset of a spec's file or of a dict. Each keyword is a flag, as in output="out/d" or append=True."""
    if flags.get("watch"):
        raise Error("a watch never returns; call build again for each round, or run the command", WRONG_CALL)
    reader, writer = channel()
    with open(reader, "rb", buffering=0), tempfile.TemporaryFile() as printed:
        with open(writer, "wb"):
            process = start(["build", *as_flags(flags), "--json"], spec, stdout=printed, stderr=writer)
        try:
            show(reader)
            process.wait()
        except BaseException:
            process.send_signal(signal.SIGINT)
            process.wait()
            raise
        printed.seek(0)
        text = printed.read()
    if not text:
        raise Error(f"recordmill has ended with the code {process.returncode}", process.returncode)
    result = Result(json.loads(text))
    if process.returncode:
        raise Error(result["error"], process.returncode, result)
    return result


def channel() -> tuple[int, int]:
    """Returns the ends of a terminal if somebody watches, since the command draws its bar only on one."""
    if not sys.stderr.isatty() and "ipykernel" not in sys.modules:
        return os.pipe()
    reader, writer = pty.openpty()
    tty.setraw(writer)
    return reader, writer


def show(reader: int) -> None:
    """Copies to sys.stderr, which a notebook has replaced. It takes a carriage return, but cannot clear a line."""
    decode = codecs.getincrementaldecoder("utf-8")(errors="replace").decode
    try:
        while data := os.read(reader, 1 << 16):
            text = decode(data)
            if not sys.stderr.isatty():
                text = text.replace(CLEAR_TO_THE_END, "").replace("\r", "\r" + " " * BAR_WIDTH + "\r")
            print(text, end="", file=sys.stderr, flush=True)
    except OSError as error:
        if error.errno != errno.EIO:  # that is how a terminal ends
            raise
