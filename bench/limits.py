"""Input past each limit of a step, tokenizer, medium, archive or topic, under caps on memory and time. Linux only."""

import argparse
import io
import json
import os
import re
import shutil
import socket
import struct
import sys
import threading
import zipfile
import zlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from array_record.python.array_record_module import ArrayRecordWriter
from harness import BENCH, Failure, Table, add_selection, attempt, scratch
from inputs import MB, write_parts
from PIL import Image
from steps import save

Spec = dict[str, Any]
TOKENIZER = BENCH.parent / "examples/data/tokenizers/bpe"
TEXT = {"text": "string"}


@dataclass
class Case:
    """Make writes the input into a folder, and returns the spec. The message must match the pattern."""

    make: Callable[[Path], Spec]
    pattern: str
    gibibytes: int = 1
    seconds: int = 10
    flags: tuple[str, ...] = ()


def with_file(folder: Path, name: str, parts: Iterable[bytes], features: Spec, **keys: Any) -> Spec:
    write_parts(folder / name, parts)
    return {"features": features} | keys | {"input": {"paths": name} | keys.get("input", {})}


def with_record(folder: Path, record: Spec, features: Spec, **keys: Any) -> Spec:
    return with_file(folder, "in.jsonl", [json.dumps(record).encode()], features, **keys)


def numbered_rows(count: int, tail: bytes = b"") -> Iterable[bytes]:
    yield b"key,text\n"
    for start in range(0, count, 1000):
        yield b"".join(b"k%d,%s\n" % (k, tail) for k in range(start, min(start + 1000, count)))


def derived(value: str) -> Callable[[Path], Spec]:
    given = {"n": {"dtype": "int64", "sequence_rank": 1}, "text": "string"}
    features = given | {"v": {"dtype": "int64", "value": value}}
    return lambda folder: with_record(folder, {"n": list(range(10_000)), "text": "a" * 100_000}, features)


def large_table(folder: Path) -> Spec:
    write_parts(folder / "table.csv", numbered_rows(3_000_000, b"a" * 1000))
    lookups = {"table": {"paths": "table.csv", "by": "key"}}
    features = {"text": {"dtype": "string", "from": ["table", "text"]}}
    return with_record(folder, {"key": "k1"}, features, input={"lookups": lookups})


def large_group(**cut: Any) -> Callable[[Path], Spec]:
    group, features = {"by": "one"} | cut, TEXT | {"one": {"dtype": "int64", "value": "1"}}
    return lambda folder: with_file(folder, "in.csv", numbered_rows(150_000, b"a" * 10_000), features, group=group)


def tokens(tokenizer: object, **keys: Any) -> Spec:
    return {"ids": {"type": "tokens", "from": "text", "tokenizer": str(tokenizer)} | keys}


def large_tokenizer(folder: Path) -> Spec:
    write_parts(folder / "tokenizer.json", [b" " * MB] * 1500)
    return with_record(folder, {"text": "a"}, tokens("tokenizer.json"))


def slow_pattern(folder: Path) -> Spec:
    split = {"type": "Split", "pattern": {"Regex": "(a+)+b(?!c)"}, "behavior": "Isolated", "invert": False}
    tokenizer = json.loads((TOKENIZER / "tokenizer.json").read_text()) | {"pre_tokenizer": split}
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    return with_record(folder, {"text": "a" * 100}, tokens("tokenizer.json"))


def chat(template: str = "", content: bytes = b'"long"') -> Callable[[Path], Spec]:
    def make(folder: Path) -> Spec:
        file = shutil.copytree(TOKENIZER, folder / "bpe") / "chat_template.jinja"
        file.write_text("{% if messages[0].content == 'long' %}" + template + "{% endif %}" + file.read_text())
        record = [b'{"text": [{"role": "user", "content": ', content, b"}]}"]
        return with_file(folder, "in.jsonl", record, tokens("bpe", chat=True))

    return make


def png(side: int, resized: int) -> Callable[[Path], Spec]:
    def chunk(kind: bytes, body: bytes) -> bytes:
        return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))

    def make(folder: Path) -> Spec:
        head, pixels = struct.pack(">IIBBBBB", side, side, 1, 0, 0, 0, 0), zlib.compress(bytes(side * (side // 8 + 1)))
        parts = [b"\x89PNG\r\n\x1a\n", chunk(b"IHDR", head), chunk(b"IDAT", pixels), chunk(b"IEND", b"")]
        image = {"type": "image", "from": "content", "resize": {"shorter": resized}}
        return with_file(folder, "in.png", parts, {"image": image})

    return make


def wav(rate: int) -> Callable[[Path], Spec]:
    layout, samples = struct.pack("<IHHIIHH", 16, 1, 1, rate, 2 * rate, 2, 16), bytes(MB)
    parts = [b"RIFF", struct.pack("<I", 36 + MB), b"WAVEfmt ", layout, b"data", struct.pack("<I", MB), samples]
    audio = {"type": "audio", "from": "content", "sample_rate": 48_000}
    return lambda folder: with_file(folder, "in.wav", parts, {"audio": audio})


def zip_bomb(folder: Path) -> Spec:
    with (
        zipfile.ZipFile(folder / "in.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("in.jsonl", "w", force_zip64=True) as member,
    ):
        member.writelines([b'{"text": "', *[b"a" * MB] * 1500])
    return {"input": {"paths": "in.zip"}, "features": TEXT}


def nested_zips(folder: Path) -> Spec:
    content, name = b'{"text": "a"}', "in.jsonl"
    for _ in range(50):
        with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
            archive.writestr(name, content)
        content, name = file.getvalue(), "in.zip"
    return with_file(folder, name, [content], TEXT)


def huge_array(folder: Path) -> Spec:
    header = b"{'descr': '<f4', 'fortran_order': False, 'shape': (2, 1000000, 1000000), }\n"
    parts = [b"\x93NUMPY\x01\x00", struct.pack("<H", len(header)), header, bytes(MB)]
    return with_file(folder, "in.npy", parts, {"value": {"dtype": "float32", "sequence_rank": 2}})


def arrow_bomb(folder: Path) -> Spec:
    rows = pa.table({"n": np.zeros(300 * MB, np.int64)})
    with pa.ipc.new_file(folder / "in.arrow", rows.schema, options=pa.ipc.IpcWriteOptions(compression="zstd")) as out:
        out.write_table(rows)
    return {"input": {"paths": "in.arrow"}, "features": {"n": "int64"}}


def array_record_bomb(folder: Path) -> Spec:
    writer = ArrayRecordWriter(str(folder / "in.array_record"), "group_size:1500,zstd:1")
    for record in [bytes(MB)] * 1500:
        writer.write(record)
    writer.close()
    return {"input": {"paths": "in.array_record"}, "features": TEXT}


def large_answer(_: Path) -> Spec:
    """A broker that begins each answer with a size of 1.5 GiB."""
    server = socket.create_server(("127.0.0.1", 0))

    def answer() -> None:
        while True:
            with server.accept()[0] as client:
                client.recv(MB)
                client.sendall(struct.pack(">I", 3 << 29))

    threading.Thread(target=answer, daemon=True).start()
    return {"input": {"paths": f"kafka://127.0.0.1:{server.getsockname()[1]}/events"}, "features": TEXT}


def many_keys(count: int, features: Spec, *steps: Spec) -> Callable[[Path], Spec]:
    return lambda folder: with_file(
        folder, "in.csv", numbered_rows(count, b"1"), KEY | features, **({"steps": list(steps)} if steps else {})
    )


def many_scales(folder: Path) -> Spec:
    rows = [*numbered_rows(5_000_000, b"1"), *list(numbered_rows(5_000_000, b"2"))[1:]]
    return with_file(
        folder, "in.csv", rows, KEY | {"text": {"dtype": "float32", "scale": {"method": "z_score", "by": "key"}}}
    )


def large_benchmark(folder: Path) -> Spec:
    items = (" ".join(f"w{item + 7 * word}" for word in range(1000)) for item in range(60_000))
    write_parts(folder / "quiz.jsonl", (b'{"q": "%s"}\n' % item.encode() for item in items))
    exclude = {"of": "text", "paths": "quiz.jsonl", "fields": "q"}
    return with_record(folder, {"text": "a"}, TEXT, steps=[{"exclude": exclude}])


def workbook_bomb(folder: Path) -> Spec:
    with (
        zipfile.ZipFile(folder / "in.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book,
        book.open("xl/worksheets/sheet1.xml", "w", force_zip64=True) as sheet,
    ):
        sheet.writelines([b" " * MB] * 1500)
    return {"input": {"paths": "in.xlsx"}, "features": TEXT}


def many_scans(folder: Path) -> Spec:
    Image.new("L", (2000, 2000)).save(file := io.BytesIO(), "JPEG", progressive=True)
    whole = file.getvalue()
    second = whole.index(b"\xff\xda", whole.index(b"\xff\xda") + 2)
    scan = whole[second : whole.index(b"\xff\xc4", second)]
    parts = [whole[:second], scan * 100_000, whole[second:]]
    return with_file(folder, "in.jpg", parts, {"image": {"type": "image", "from": "content"}})


def silent_function(folder: Path) -> Spec:
    (folder / "f.py").write_text("def f(columns):\n    while True: pass")
    python = {"function": "f.py:f", "takes": "text", "features": {"n": "int64"}, "timeout": "2s"}
    os.environ["RECORDMILL_PYTHON"] = sys.executable
    return with_record(folder, {"text": "a"}, TEXT, steps=[{"python": python}])


LOOP = "{% for i in range(2000) %}BODY{% endfor %}"
KEY = {"key": "string"}
CASES = {
    "long expression": Case(derived("1" + " + 1" * 10**6), "20,000"),
    "expression's steps": Case(derived("size(n.map(a, n.map(b, n.map(c, 1))))"), "too much work"),
    "expression's text": Case(derived('size(text.replace("a", text))'), "too much work"),
    "padded length": Case(
        lambda folder: with_record(folder, {"text": "a"}, tokens(TOKENIZER, max_length=10**9, pad=True)), "16,777,216"
    ),
    "packed length": Case(
        lambda folder: with_record(folder, {"text": "a"}, tokens(TOKENIZER), pack={"length": 10**9}), "16,777,216"
    ),
    "splits": Case(
        lambda folder: with_file(folder, "in.csv", numbered_rows(10**6), KEY, input={"partition": {"from": "key"}}),
        "1,000",
    ),
    "lookup": Case(large_table, "the table takes more than", gibibytes=3),
    "classes": Case(
        lambda folder: with_file(
            folder, "in.csv", numbered_rows(10**7), {"key": {"type": "class_label", "learn": True}}
        ),
        "2,000,000",
    ),
    "stratify": Case(
        many_keys(10**6, {}, {"partition": {"weights": {"train": 1, "test": 1}, "stratify": "key"}}), "100,000"
    ),
    "mix": Case(many_keys(10**6, {}, {"mix": {"by": "key", "weights": "equal"}}), "100,000"),
    "keys of a scale": Case(many_scales, "2,000,000"),
    "quantiles": Case(many_keys(1, {"text": {"dtype": "float32", "buckets": {"quantiles": 10**9}}}), "100,?000"),
    "benchmark": Case(large_benchmark, "40,000,000", gibibytes=3),
    "Python's time": Case(silent_function, "has not answered", flags=("--allow_python",)),
    "group": Case(large_group(), "take more than"),
    "group with max_length": Case(large_group(max_length=10**6), "take more than"),
    "order_by": Case(
        lambda folder: with_record(
            folder, {"key": "a", "text": "a" * MB}, KEY | TEXT, group={"by": "key", "order_by": "text"}
        ),
        "1024 bytes",
    ),
    "tokenizer's file": Case(large_tokenizer, "256.0 MiB"),
    "tokenizer's pattern": Case(slow_pattern, "takes too long"),
    "template's steps": Case(chat(LOOP.replace("BODY", LOOP)), "steps"),
    "template's calls": Case(chat("{% macro f() %}{{ f() }}{% endmacro %}{{ f() }}"), "200 deep"),
    "template's output": Case(chat(LOOP.replace("BODY", "{{ 'a' * 1000000 }}")), "makes more than"),
    "template's text": Case(
        chat("{% set n = namespace(s='a') %}" + LOOP.replace("BODY", "{% set n.s = n.s + n.s %}")),
        "makes more than",
    ),
    "nested messages": Case(chat(content=b"[" * 20 * MB + b"]" * 20 * MB), "100 deep"),
    "image": Case(png(40_000, 256), "pixels"),
    "resized image": Case(png(8, 60_000), "pixels"),
    "scans": Case(many_scans, "scan"),
    "samples": Case(wav(1), "samples"),
    "sample rate": Case(wav(10**9), "1000000000 Hz"),
    "zip bomb": Case(zip_bomb, "larger than 256.0 MiB"),
    "workbook": Case(workbook_bomb, "inflates to more than"),
    "nested archives": Case(nested_zips, "3 deep"),
    "array": Case(huge_array, "larger than 256"),
    "Arrow batch": Case(arrow_bomb, "a batch of more than"),
    "ArrayRecord group": Case(array_record_bomb, "larger than 256"),
    "Kafka batch": Case(large_answer, "limit 1073741824", flags=("--append",)),
}


def define(parser: argparse.ArgumentParser) -> None:
    add_selection(parser, "--cases", list(CASES))


def run(options: argparse.Namespace, table: Table) -> None:
    for name in options.cases:
        with scratch(options.data) as folder:
            case = CASES[name]
            flags = [f"--spec={save(folder / 'spec.yaml', case.make(folder))}", f"--output={folder / 'out'}", "--quiet"]
            ran = attempt(*flags, *case.flags, memory_cap=case.gibibytes * 2**30, seconds_allowed=case.seconds)
        row = {"case": name, "cap GiB": case.gibibytes, "s": ran.seconds, "peak MiB": ran.peak_mib}
        message = ran.output.replace(f"{folder}/", "")
        # Go's own end for want of memory has exit code 2 as well.
        if ran.exit_code in (1, 2) and "goroutine " not in message and re.search(case.pattern, message):
            table.add(row | {"message": message[:160]})
        else:
            table.fail(row, Failure(f"exit {ran.exit_code}: {message[:200]}"))
    table.notes.append("Each case must be refused, with a message that names its limit. The cap is RLIMIT_DATA.")
