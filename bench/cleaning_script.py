"""The peers for cleaning text: cleaning_script.py near|quality CORPUS. Prints the seconds and the ids that are kept."""

import json
import os
import re
import sys
import time
from collections.abc import Callable
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import orjson
from datatrove.data import Document
from datatrove.pipeline.filters import FineWebQualityFilter, GopherQualityFilter, GopherRepetitionFilter
from rensa import RMinHash

NGRAM, BANDS, ROWS = 5, 14, 8
RULES = (GopherRepetitionFilter(), GopherQualityFilter(), FineWebQualityFilter())
find_words = re.compile(r"\w+").findall
# The workers inherit these, so that no text is sent to them.
LINES: list[bytes] = []


def band_keys(number: int) -> tuple[int, list[int]]:
    record = orjson.loads(LINES[number])
    words = find_words(record["text"].lower())
    signature = RMinHash(BANDS * ROWS, 1)
    signature.update([*map(" ".join, zip(*(words[i:] for i in range(NGRAM)), strict=False))] or [" ".join(words)])
    values = signature.digest()
    return record["id"], [hash((start, *values[start : start + ROWS])) for start in range(0, BANDS * ROWS, ROWS)]


def passes(text: str) -> bool:
    document = Document(text=text, id="")
    return all(rule.filter(document) is True for rule in RULES)


def verdict(number: int) -> tuple[int, bool]:
    record = orjson.loads(LINES[number])
    return record["id"], passes(record["text"])


def on_all_cores(work: Callable[[int], tuple[int, Any]]) -> list[tuple[int, Any]]:
    with get_context("fork").Pool(os.cpu_count()) as pool:
        return pool.map(work, range(len(LINES)), chunksize=500)


def without_near_duplicates() -> list[int]:
    kept: list[int] = []
    met: set[int] = set()
    for number, keys in on_all_cores(band_keys):
        if met.isdisjoint(keys):
            kept.append(number)
        met.update(keys)
    return kept


def main() -> None:
    job, corpus = sys.argv[1:]
    for rule in RULES:
        rule.filter(Document(text="This loads spaCy.", id=""))
    began = time.perf_counter()
    LINES.extend(Path(corpus).read_bytes().splitlines())
    kept = without_near_duplicates() if job == "near" else [number for number, good in on_all_cores(verdict) if good]
    json.dump({"seconds": time.perf_counter() - began, "kept": kept}, sys.stdout)


if __name__ == "__main__":
    main()
