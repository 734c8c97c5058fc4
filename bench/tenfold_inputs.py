"""Inputs other than tables for the tenfold benchmark. Each function writes so many times its size, and gives a spec."""

import io
import json
import tarfile
import wave
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from harness import BENCH
from inputs import SEED
from photos import made_up

Spec = dict[str, Any]
TOKENIZER = str(BENCH.parent / "examples/data/tokenizers/bpe")


def photo() -> bytes:
    made_up(np.random.default_rng(SEED)).resize((500, 375)).save(file := io.BytesIO(), "JPEG", quality=92)
    return file.getvalue()


def write_zip(path: Path, extension: str, content: bytes, count: int) -> Spec:
    with zipfile.ZipFile(path, "w") as archive:
        for number in range(count):
            archive.writestr(f"{number:06}.{extension}", content)
    return {"input": {"paths": str(path)}}


def resized(folder: Path, times: int) -> Spec:
    image = {"type": "image", "from": "content", "resize": {"shorter": 256}}
    return write_zip(folder / "photos.zip", "jpg", photo(), 300 * times) | {"features": {"image": image}}


def resampled(folder: Path, times: int) -> Spec:
    with wave.open(file := io.BytesIO(), "wb") as sound:
        sound.setparams((1, 2, 44_100, 0, "NONE", ""))
        sound.writeframes(np.random.default_rng(SEED).integers(-9000, 9000, 44_100, np.int16).tobytes())
    audio = {"type": "audio", "from": "content", "sample_rate": 16_000}
    return write_zip(folder / "sounds.zip", "wav", file.getvalue(), 1000 * times) | {"features": {"audio": audio}}


def many_members(folder: Path, times: int) -> Spec:
    """Above 65,535 members, a zip file is Zip64."""
    return write_zip(folder / "many.zip", "json", b'{"n": 1}', 20_000 * times) | {"features": {"n": "int64"}}


def webdataset(folder: Path, times: int) -> Spec:
    members = {"cls": b"3", "jpg": photo()}
    with tarfile.open(folder / "shard.tar", "w") as tar:
        for number in range(3000 * times):
            for extension, content in members.items():
                info = tarfile.TarInfo(f"{number:06}.{extension}")
                info.size = len(content)
                tar.addfile(info, io.BytesIO(content))
    features = {"jpg": {"type": "image"}, "cls": "int64"}
    return {"input": {"paths": "shard.tar", "format": "webdataset"}, "features": features}


def array(folder: Path, times: int) -> Spec:
    """The file is sparse, so that 10 GB fit on a RAM disk."""
    np.lib.format.open_memmap(folder / "array.npy", "w+", np.int64, (500_000 * times, 250))
    return {"input": {"paths": "array.npy"}, "features": {"value": {"dtype": "int64", "shape": [250]}}}


def arrow(folder: Path, times: int) -> Spec:
    r = np.random.default_rng(SEED)
    rows = pa.table({"n": r.integers(0, 1000, 100_000), "x": r.random(100_000)})
    with pa.ipc.new_file(folder / "rows.arrow", rows.schema) as out:
        for _ in range(40 * times):
            out.write_table(rows)
    return {"input": {"paths": "rows.arrow"}, "features": {"n": "int64", "x": "float32"}}


def chats(folder: Path, times: int) -> Spec:
    turns = [{"role": role, "content": "the mill ground nine sacks " * 8} for role in ("user", "assistant") * 2]
    (folder / "chats.jsonl").write_text((json.dumps({"messages": turns}) + "\n") * 50_000 * times)
    tokens = {"type": "tokens", "from": "messages", "tokenizer": TOKENIZER, "chat": True}
    return {"input": {"paths": "chats.jsonl"}, "features": {"ids": tokens}}


INPUTS: dict[str, Callable[[Path, int], Spec]] = {
    make.__name__: make for make in (resized, resampled, many_members, webdataset, array, arrow, chats)
}
