"""The recipes with a list of steps give what plain Python makes of their samples."""

import families
import pandas as pd
import pytest
import tensorflow_datasets as tfds
from loading import load
from samples import DATA, jsonl


def test_next_item(recipe):
    plays = pd.read_csv(DATA / "plays/plays.csv").sort_values("time")
    expected = {"train": [], "validation": [], "test": []}
    for user, own in plays.groupby("user"):
        items = own["item"].tolist()
        for at in range(1, len(items)):
            split = {1: "test", 2: "validation"}.get(len(items) - at, "train")
            expected[split].append((user, items[max(at - 4, 0) : at], items[at]))
    counts = pd.Series([item for _, history, _ in expected["train"] for item in history]).value_counts()
    names = ["other", *sorted(counts.index, key=lambda name: (-counts[name], name))]

    def number(item):
        return names.index(item) if item in names else 0

    folder = recipe("next_item")
    for split, records in expected.items():
        got = [(record["user"], record["history"], record["label"]) for record in load(folder, split)]
        assert sorted(got) == sorted((user, [*map(number, past)], number(label)) for user, past, label in records)


def test_forecast(recipe):
    hours = pd.read_csv(DATA / "meters/load.csv", parse_dates=["time"])
    is_test = hours.time >= "2026-03-02"
    seen = hours.load[~is_test]
    hours["scaled"] = (hours.load - seen.mean()) / seen.std(ddof=0)
    folder = recipe("forecast")
    for split, part in {"test": hours[is_test], "train": hours[~is_test]}.items():
        windows = [own.iloc[at : at + 8] for _, own in part.groupby("meter") for at in range(len(own) - 7)]
        unbroken = [w for w in windows if w.time.iloc[-1] - w.time.iloc[0] == pd.Timedelta(hours=7)]
        records = sorted(load(folder, split), key=lambda record: (record["meter"], record["start"]))
        for record, window in zip(records, unbroken, strict=True):
            assert (record["meter"], record["start"]) == (
                window.meter.iloc[0].encode(),
                window.time.iloc[0].timestamp(),
            )
            assert record["past"] == pytest.approx(window.scaled.tolist()[:6], abs=1e-6)
            assert record["future"] == pytest.approx(window.scaled.tolist()[6:], abs=1e-6)


def test_chunks(recipe):
    first_ids = {}
    for article in jsonl(DATA / "articles/articles.jsonl"):
        first_ids.setdefault(article["text"], article["id"])
    expected = []
    for own_id, ids in zip(
        first_ids.values(), families.expected(DATA / "tokenizers/bpe/tokenizer.json", list(first_ids)), strict=True
    ):
        starts = range(0, max(len(ids) - 8, 1), 24)
        expected += [
            {"id": own_id, "tokens": ids[start : start + 32], "chunk": number, "chunks": len(starts)}
            for number, start in enumerate(starts)
        ]
    assert load(recipe("chunks")) == expected


@pytest.mark.parametrize("container", ["tfrecord", "array_record"])
def test_tfds_knows_the_features_that_the_last_step_left(mill, container):
    plays = {1: "aabc", 2: "bac", 3: "c"}
    rows = [{"user": user, "time": at, "item": item} for user, own in plays.items() for at, item in enumerate(own)]
    mill.write_records(reversed(rows))
    history = {"type": "class_label", "sequence_rank": 1, "learn": True, "unknown": "other"}
    later = {
        "history": history | {"value": "events.slice(0, size(events) - 1).map(e, e.item)"},
        "label": {"type": "class_label", "names_from": "history", "value": "events[size(events) - 1].item"},
    }
    dataset = mill.build_spec(
        f"--container={container}",
        features={"user": "int64", "time": "int64", "item": "string"},
        steps=[
            {"group": {"by": "user", "order_by": "time", "into": "events"}},
            {"explode": {"of": "events", "window": {"size": 3, "stride": 1}, "index": "at"}},
            {"features": later},
        ],
    )
    assert dataset.tfds_warnings == []
    builder = tfds.builder_from_directory(dataset.folder)
    features = builder.info.features
    assert set(features) == {"user", "events", "at", "history", "label"}
    assert features["label"].names == features["history"].names == ["other", "a", "b"]
    records = load(dataset.folder) if container == "tfrecord" else builder.as_data_source(split="train")
    got = [(r["user"], r["at"], list(r["events"]["time"]), list(r["history"]), r["label"]) for r in records]
    assert sorted(got) == [(1, 0, [0, 1, 2], [1, 1], 2), (1, 1, [1, 2, 3], [1, 2], 0), (2, 0, [0, 1, 2], [2, 1], 0)]
