"""Photos resized from a folder, and copied unchanged from tar files, against scripts with a process a core."""

import argparse
import tarfile
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from compare import check_same, examples
from harness import Table, build, scratch, shard_files
from inputs import CORES, MB, SEED
from peers import Peer, python
from PIL import Image
from steps import save

# Each has its width, its height and how many there are.
SIZES = {"small": (500, 375, 2000), "large": (1600, 1200, 300)}
PNG_SIZES = {"small PNG": (500, 375, 300), "large PNG": (1600, 1200, 60)}
COPIES_IN_TARS = 10
# Plain copying is quick, and varies most with how fast the kernel hands out pages.
TURNS_OF_COPYING = 5


def define(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument(
        "--photos", type=Path, help="a folder of large JPEG files to cut from, in place of made-up ones"
    )


def made_up(r: np.random.Generator) -> Image.Image:
    """Noise at several scales, as a photo has detail at each."""
    layers = [
        Image.fromarray(r.integers(0, 256, (3 * n, 4 * n, 3), np.uint8)).resize((4000, 3000)) for n in (4, 32, 256)
    ]
    return Image.blend(layers[0], Image.blend(layers[1], layers[2], 0.5), 0.4)


def write_photos(folder: Path, sources: list[Image.Image], width: int, height: int, count: int) -> None:
    r = np.random.default_rng(SEED)
    folder.mkdir()
    for number in range(count):
        source = sources[number % len(sources)]
        scale = min(source.width / width, source.height / height, r.uniform(1, 2))
        left, top = (
            r.uniform(0, max(source.width - scale * width, 0)),
            r.uniform(0, max(source.height - scale * height, 0)),
        )
        box = (left, top, min(left + scale * width, source.width), min(top + scale * height, source.height))
        photo = source.resize((width, height), Image.Resampling.BILINEAR, box)
        if folder.name in PNG_SIZES:
            photo.save(folder / f"{number:05}.png", compress_level=3)
        elif folder.name not in SIZES:
            photo.save(folder / f"{number:05}.jpg", quality=92)
        else:
            kind: dict[str, Any] = {"subsampling": int(r.choice([0, 1, 2, 2])), "progressive": r.random() < 0.1}
            photo.save(folder / f"{number:05}.jpg", quality=int(r.integers(70, 97)), **kind)


def write_tars(folder: Path, photos: Path) -> None:
    folder.mkdir()
    for core in range(CORES):
        with tarfile.open(folder / f"{core}.tar", "w", format=tarfile.GNU_FORMAT) as tar:
            for copy in range(core, COPIES_IN_TARS, CORES):
                tar.add(photos, str(copy))


def race(
    options: argparse.Namespace, source: Path, image: dict[str, object], script: Peer, task: str
) -> dict[str, object]:
    features = {"image": {"type": "image", "from": "content"} | image, "name": "string"}
    spec, out = (
        save(source.with_suffix(".yaml"), {"input": {"paths": source.name}, "features": features}),
        source.parent / "out",
    )
    # The script goes first, since it takes a core while it starts.
    count = options.runs * (TURNS_OF_COPYING if "check" in image else 1)
    turns = [(script.convert(task, source, source.parent / "peer"), build(spec, out)) for _ in range(count)]
    theirs, runs = median(seconds for seconds, _ in turns), [run for _, run in turns]
    own, size = median(run.seconds for run in runs), sum(file.stat().st_size for file in source.iterdir())
    row: dict[str, object] = {
        "input": source.name + " with check: header" * ("check" in image),
        "MB": size / MB,
        "s": own,
        "peak MiB": max(run.peak_mib for run in runs),
    }
    row |= {"against": task, "times as fast": theirs / own}
    if "resize" not in image:
        check_same(examples(shard_files(out)), (source.parent / "peer").glob("part-*"))
    return row


def run(options: argparse.Namespace, table: Table) -> None:
    r, script = np.random.default_rng(SEED), Peer(python("photos_script.py"), "")
    given = [Image.open(file).convert("RGB") for file in sorted(options.photos.glob("*.jpg"))] if options.photos else []
    sources = given or [made_up(r) for _ in range(3)]
    script.start("photos")
    try:
        with scratch(options.data) as folder:
            for name, size in (SIZES | PNG_SIZES).items():
                write_photos(folder / name, sources, *size)
                image: dict[str, object] = {"resize": {"shorter": 256}} | ({"quality": 90} if name in SIZES else {})
                table.add(race(options, folder / name, image, script, "draft"))
            table.add(
                race(options, folder / "large PNG", image | {"store_as": "jpeg", "quality": 90}, script, "to JPEG")
            )
            write_photos(folder / "fine", sources, *SIZES["small"])
            write_tars(folder / "tars", folder / "fine")
            table.add(race(options, folder / "tars", {}, script, "tarfile"))
            table.add(race(options, folder / "tars", {"check": "header"}, script, "tarfile"))
    finally:
        script.stop()
    table.notes.append(
        f"The median of {options.runs} runs, or {options.runs * TURNS_OF_COPYING} with check: header. "
        "With draft, Pillow decodes a JPEG at a half to an eighth of its size."
    )
