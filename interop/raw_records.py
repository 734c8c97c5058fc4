"""The input of the ready specs as a server would have it: plain Python values, read without Recordmill."""

import json
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from harness import ROOT

DATA = ROOT / "examples/data"
Records = Iterator[dict[str, Any]]


def lines(pattern: str) -> Records:
    for path in sorted(DATA.glob(pattern)):
        in_path = dict(part.split("=") for part in path.parts if "=" in part)
        yield from (json.loads(line) | in_path for line in path.read_text().splitlines())


def table(path: str, **options: Any) -> Records:
    frame = pd.read_csv(DATA / path, dtype_backend="numpy_nullable", **options)
    yield from frame.to_dict("records")


def as_file(path: Path, content: bytes) -> dict[str, Any]:
    return {"name": path.name, "folder": path.parent.name, "content": content}


def files(pattern: str) -> Records:
    yield from (as_file(path, path.read_bytes()) for path in sorted(DATA.glob(pattern)))


def photos() -> Records:
    with zipfile.ZipFile(DATA / "photos/photos.zip") as archive:
        yield from (as_file(Path(name), archive.read(name)) for name in archive.namelist() if name[-1] != "/")


def coco() -> Records:
    document = json.loads((DATA / "coco/instances.json").read_text())
    names = {category["id"]: category["name"] for category in document["categories"]}
    for image in document["images"]:
        own = [
            a | {"category": names[a["category_id"]]} for a in document["annotations"] if a["image_id"] == image["id"]
        ]
        yield image | {"annotations": own}


def squad() -> Records:
    for article in json.loads((DATA / "squad/train.json").read_text())["data"]:
        for paragraph in article["paragraphs"]:
            yield from (article | paragraph | question for question in paragraph["qas"])


def captions() -> Records:
    with tarfile.open(DATA / "captions/captions-000000.tar") as tar:
        members = {member.name: tar.extractfile(member).read() for member in tar}  # type: ignore[union-attr]
    for key in (name.removesuffix(".jpg") for name in members if name.endswith(".jpg")):
        parsed = {kind: json.loads(members[f"{key}.{kind}"]) for kind in ("cls", "json")}
        yield {"__key__": key, "jpg": members[key + ".jpg"], "txt": members[key + ".txt"].decode()} | parsed


def yolo() -> Records:
    for record in files("yolo/images/train/*"):
        for labels in DATA.glob(f"yolo/labels/train/{Path(record['name']).stem}.txt"):
            rows = [line.split() for line in labels.read_text().splitlines()]
            yield record | {"objects": [{"class": int(row[0]), "bbox": list(map(float, row[1:]))} for row in rows]}


def segmentation() -> Records:
    for image, mask in zip(files("segmentation/images/*"), files("segmentation/masks/*"), strict=True):
        yield image | {"mask": mask["content"]}


def arrays() -> Records:
    strokes = np.load(DATA / "strokes/strokes.npz")
    yield from ({"image": x, "label": y} for x, y in zip(strokes["x_train"], strokes["y_train"], strict=True))


def criteo() -> Records:
    hashes = [f"C{i}" for i in range(1, 27)]
    names = ["label", *(f"I{i}" for i in range(1, 14)), *hashes]
    for record in table("criteo/train.tsv.gz", sep="\t", names=names, dtype=dict.fromkeys(hashes, "string")):
        yield record | {name: record[name] or "" for name in hashes}


CENSUS = ["age", "workclass", "education", "hours", "income"]

# Each has the folder that its records' paths start from, and their reader.
READERS: dict[str, tuple[str, Callable[[], Any]]] = {
    "alpaca": ("", lambda: json.loads((DATA / "instructions/tasks.json").read_text())),
    "arrays": ("", arrays),
    "catalog": ("catalog", lambda: table("catalog/labels.csv", keep_default_na=False)),
    "census": ("", lambda: table("census/adult.data", names=CENSUS, skipinitialspace=True, na_values="?")),
    "chat": ("", lambda: lines("chat/*.jsonl")),
    "chat_layouts": ("", lambda: lines("tutoring/*.jsonl")),
    "chat_tuning": ("", lambda: lines("tutoring/*.jsonl")),
    "classification": ("", lambda: lines("articles/*.jsonl")),
    "clips": ("", lambda: files("clips/*/*")),
    "coco": ("", coco),
    "commands": ("", lambda: files("commands/*/*")),
    "common_voice": ("", lambda: table("common_voice/train.tsv", sep="\t", quoting=3, keep_default_na=False)),
    "criteo": ("", criteo),
    "criteo_ids": ("", criteo),
    "detection": ("detection", lambda: lines("detection/scenes.jsonl")),
    "document_ids": ("", lambda: lines("articles/*.jsonl")),
    "dpo": ("", lambda: lines("preferences/*.jsonl")),
    "images": ("", lambda: files("images/train/*/*")),
    "librispeech": ("librispeech/26/495", lambda: table("librispeech/26/495/26-495.trans.txt", names=["text"])),
    "object_detection": ("", coco),
    "photos": ("", photos),
    "quality": ("", lambda: lines("web/pages.jsonl")),
    "reviews": ("", lambda: lines("reviews/*.jsonl")),
    "segmentation": ("", segmentation),
    "squad": ("", squad),
    "tabular": ("", lambda: table("tabular/rentals.csv")),
    "taxi": ("", lambda: table("taxi/trips.csv")),
    "token_classification": ("", lambda: lines("entities/*.jsonl")),
    "tokens": ("", lambda: lines("tokens/*.jsonl")),
    "warehouse": ("", lambda: lines("warehouse/*/*.json")),
    "webdataset": ("", captions),
    "yolo": ("", yolo),
}
