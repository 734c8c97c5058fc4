"""The recipes with steps give what pandas makes of their samples."""

import json

import numpy as np
import pandas as pd
import pytest
import tensorflow as tf
import tensorflow_datasets as tfds
from loading import IN_ORDER, float32, load, rows
from PIL import Image
from samples import DATA


def by_count(values, least=1):
    counts = values.value_counts()
    return sorted(counts[counts >= least].index, key=lambda name: (-counts[name], name))


def test_taxi(recipe):
    trips = pd.read_csv(DATA / "taxi/trips.csv", parse_dates=["tpep_pickup_datetime", "tpep_dropoff_datetime"])
    trips = trips[(trips.fare_amount > 0) & (trips.trip_distance < 100)]
    folder, is_test = recipe("taxi"), trips.tpep_pickup_datetime >= "2026-06-01"
    for split, part in {"test": trips[is_test], "train": trips[~is_test]}.items():
        assert load(folder, split) == [
            {
                "passengers": 1 if pd.isna(t.passenger_count) else t.passenger_count,
                "trip": {
                    "miles": float32(t.trip_distance),
                    "minutes": float32((t.tpep_dropoff_datetime - t.tpep_pickup_datetime).total_seconds() / 60),
                    "hour": t.tpep_pickup_datetime.hour,
                },
                "tip_share": float32(t.tip_amount / t.fare_amount),
            }
            for t in part.itertuples()
        ]
    builder = tfds.builder_from_directory(folder)
    trip, target = next(iter(builder.as_dataset(split="test", as_supervised=True, read_config=IN_ORDER)))
    assert (sorted(trip), target.numpy()) == (["hour", "miles", "minutes"], load(folder, "test")[0]["tip_share"])


def test_catalog(recipe):
    names = ["circle", "square", "triangle", "plain", "small"]
    for split, part in pd.read_csv(DATA / "catalog/labels.csv").groupby("fold"):
        assert load(recipe("catalog"), split) == [
            {
                "image_id": row.image_id,
                "image": np.array(Image.open(DATA / f"catalog/photos/{row.image_id}.png").convert("RGB")).tolist(),
                "tags": ([names.index(tag) for tag in row.tags.split()] + [-1, -1])[:3],
                "tags_mask": ([1] * len(row.tags.split()) + [0, 0])[:3],
            }
            for row in part.itertuples()
        ]


def test_object_detection(recipe):
    coco = json.loads((DATA / "coco/instances.json").read_text())
    boxes = pd.DataFrame(coco["annotations"])
    boxes[["x", "y", "w", "h"]] = boxes.bbox.tolist()
    kinds = {kind["id"]: kind["name"].encode() for kind in coco["categories"]}
    shards = [str(shard) for shard in sorted(recipe("object_detection").glob("*.tfrecord-*"))]
    for image, record in zip(coco["images"], rows(tf.data.TFRecordDataset(shards)), strict=True):
        own, features = boxes[boxes.image_id == image["id"]], tf.train.Example.FromString(record).features.feature
        lists = {key: list(getattr(f, f.WhichOneof("kind")).value) for key, f in features.items()}
        assert len(lists.pop("image/object/mask")) == len(own)
        assert lists == {
            "image/object/is_crowd": own.iscrowd.tolist(),
            "image/object/area": float32(own.area),
            "image/encoded": [(DATA / "coco/images" / image["file_name"]).read_bytes()],
            "image/filename": [image["file_name"].encode()],
            "image/source_id": [str(image["id"]).encode()],
            "image/format": [b"jpeg"],
            "image/width": [image["width"]],
            "image/height": [image["height"]],
            "image/object/bbox/xmin": float32(own.x / image["width"]),
            "image/object/bbox/ymin": float32(own.y / image["height"]),
            "image/object/bbox/xmax": float32(((own.x + own.w) / image["width"]).clip(0, 1)),
            "image/object/bbox/ymax": float32((own.y + own.h) / image["height"]),
            "image/object/class/label": own.category_id.tolist(),
            "image/object/class/text": own.category_id.map(kinds).tolist(),
        }


def test_census(recipe):
    columns = ["age", "workclass", "education", "hours", "income"]
    people = pd.read_csv(DATA / "census/adult.data", names=columns, skipinitialspace=True, na_values="?")
    folder = recipe("census")
    features, learned = (
        tfds.builder_from_directory(folder).info.features,
        json.loads((folder / "learned.json").read_text()),
    )
    age, hours = learned["features"]["age"], learned["features"]["hours"]
    expected = pd.DataFrame(
        {
            "age": (people.age.fillna(age["mean"]) - age["mean"]) / age["std"],
            "hours": (people.hours - hours["min"]) / (hours["max"] - hours["min"]),
            "workclass": people.workclass.fillna("unknown"),
            "education": people.education.where(people.education.isin(features["education"].names), "other"),
            "income": people.income,
        }
    ).astype({"age": "float32", "hours": "float32"})
    splits = {split: pd.DataFrame(load(folder, split))[list(expected)] for split in ("train", "test")}
    for part in splits.values():
        for label in "workclass", "education", "income":
            part[label] = part[label].map(features[label].int2str)
    assert sorted(pd.concat(splits.values()).values.tolist()) == sorted(expected.values.tolist())

    train = splits["train"]
    assert (train.income.value_counts() - 0.8 * people.income.value_counts()).abs().max() <= 1
    assert (train.age.mean(), train.age[train.age != 0].std(ddof=0)) == pytest.approx((0, 1), abs=1e-6)
    assert features["education"].names == ["other", *by_count(train.education[train.education != "other"], 2)]


def test_movielens(recipe):
    def read(name, *columns):
        return pd.read_csv(DATA / "movielens" / name, sep="::", names=columns, engine="python")

    joined = read("ratings.dat", "user", "movie", "rating", "time").merge(
        read("movies.dat", "movie", "title", "genres")
    )
    joined["genres"] = joined.genres.str.split("|")
    names = by_count(joined.genres.explode())
    last = joined.sort_values("time", kind="stable").groupby("user").tail(5).groupby("user")
    assert {record["user"]: record["history"] for record in load(recipe("movielens"))} == {
        user: {
            "rating": own.rating.tolist(),
            "title": [title.encode() for title in own.title],
            "genres": [[names.index(genre) for genre in genres] for genres in own.genres],
        }
        for user, own in last
    }


def test_windows(recipe):
    readings = pd.read_csv(DATA / "weather/readings.csv", parse_dates=["time"])
    degrees = readings.temperature
    readings["scaled"] = (degrees.fillna(degrees.mean()) - degrees.mean()) / degrees.std(ddof=0)
    expected = [
        (station.encode(), own.iloc[start : start + 8])
        for station, own in readings.groupby("station")
        for start in range(0, len(own) - 7, 4)
    ]
    records = sorted(load(recipe("windows")), key=lambda record: record["station"])
    for record, (station, window) in zip(records, expected, strict=True):
        assert (record["station"], record["readings"]["time"]) == (station, [t.timestamp() for t in window.time])
        assert record["readings"]["temperature"] == pytest.approx(window.scaled.tolist(), abs=1e-6)


def test_episodes(recipe):
    steps = pd.read_json(DATA / "robot/steps.jsonl", lines=True, precise_float=True).sort_values("step")
    episodes = tfds.builder_from_directory(recipe("episodes")).as_dataset(split="train")
    assert isinstance(episodes.element_spec["steps"], tf.data.DatasetSpec)
    assert {int(episode["episode"]): rows(episode["steps"]) for episode in episodes} == {
        episode: [
            {
                "observation": float32(step.joints),
                "action": float32(step.action),
                "reward": step.reward,
                "is_first": step.step == 0,
                "is_last": step.done,
                "is_terminal": step.done,
            }
            for step in own.itertuples()
        ]
        for episode, own in steps.groupby("episode")
    }
