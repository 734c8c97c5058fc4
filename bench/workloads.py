"""The workloads: their features, and seeded records as lines of text."""

import json
import random
from collections.abc import Iterator
from typing import Any

import pyarrow as pa
import pyarrow.csv
import pyarrow.json

COUNTS = [f"i{k}" for k in range(13)]
CATEGORIES = [f"c{k}" for k in range(26)]
INTEGERS = ["label", *COUNTS]
FEATURES: dict[str, dict[str, Any]] = {
    "text": {
        "id": "int64",
        "text": "string",
        "tokens": {"dtype": "int32", "shape": [None, None], "sequence_rank": 2},
        "meta": {"features": {"lang": "string", "score": {"dtype": "float32", "optional": True}}},
    },
    "embed": {"id": "int64", "embedding": {"dtype": "float32", "shape": [256]}},
    "clicks": {
        "label": "int64",
        **{name: {"dtype": "int64", "optional": True} for name in COUNTS},
        **{name: "string" for name in CATEGORIES},
    },
}
SCHEMAS = {
    "text": pa.schema(
        {
            "id": pa.int64(),
            "text": pa.string(),
            "tokens": pa.list_(pa.list_(pa.int32())),
            "meta": pa.struct({"lang": pa.string(), "score": pa.float32()}),
        }
    ),
    "embed": pa.schema({"id": pa.int64(), "embedding": pa.list_(pa.float32())}),
    "clicks": pa.schema(dict.fromkeys(INTEGERS, pa.int64()) | dict.fromkeys(CATEGORIES, pa.string())),
}

# The everyday inputs, which everyday.py writes.
PAYMENTS = ["card", "cash", "free"]
AMOUNTS = [f"amount{k}" for k in range(10)]
VECTORS = {"id": "int64", "embedding": {"dtype": "float32", "shape": [384]}}
TRIPS = {
    "vendor": "int64",
    "pickup": {"type": "timestamp", "unit": "s"},
    "shared": "bool",
    "payment": {"type": "class_label", "names": PAYMENTS},
} | dict.fromkeys(AMOUNTS, "float32")


def text(r: random.Random) -> Iterator[str]:
    words = ["".join(r.choices("etaoinshrdlucmfw", k=r.randint(2, 9))) for _ in range(2000)]
    words += ["café", "naïve", '"quoted"', "line\nbreak"]
    while True:
        record = {
            "id": r.randrange(10**6),
            "text": " ".join(r.choices(words, k=r.randint(40, 300))),
            "tokens": [r.choices(range(50000), k=r.randrange(30)) for _ in range(r.randint(1, 15))],
            "meta": {"lang": r.choice(["en", "de", "fr"]), "score": round(r.random(), 4) if r.random() < 0.8 else None},
        }
        yield json.dumps(record, ensure_ascii=False)


def embed(r: random.Random) -> Iterator[str]:
    while True:
        values = ", ".join(f"{r.gauss(0, 1):.7g}" for _ in range(256))
        yield f'{{"id": {r.randrange(10**6)}, "embedding": [{values}]}}'


def clicks(r: random.Random) -> Iterator[str]:
    values = [f"{r.getrandbits(32):08x}" for _ in range(50000)]
    while True:
        counts = ["" if r.random() < 0.2 else str(int(r.expovariate(0.01))) for _ in COUNTS]
        yield ",".join([str(int(r.random() < 0.25)), *counts, *r.choices(values, k=len(CATEGORIES))])


LINES = {"text": text, "embed": embed, "clicks": clicks}


def parse(workload: str, lines: bytes) -> pa.Table:
    """Reads whole lines, without a header, on the calling thread."""
    source, schema = pa.BufferReader(lines), SCHEMAS[workload]
    if workload == "clicks":
        reading = pyarrow.csv.ReadOptions(use_threads=False, column_names=schema.names)
        return pyarrow.csv.read_csv(source, reading, convert_options=pyarrow.csv.ConvertOptions(column_types=schema))
    reading = pyarrow.json.ReadOptions(use_threads=False)
    return pyarrow.json.read_json(source, reading, pyarrow.json.ParseOptions(explicit_schema=schema))
