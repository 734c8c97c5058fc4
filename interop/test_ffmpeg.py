"""Video and compressed audio, through the real ffmpeg."""

import base64
import io
import json
import subprocess

import numpy as np
import pytest
import soundfile
import tensorflow_datasets as tfds
from harness import ROOT, cat
from PIL import Image

# A frame's brightness tells its number.
COUNTING = "color=s=32x24:r=30:d=1,format=rgb24,geq=r=N*8:g=N*8:b=N*8"


def make(path, source, *options):
    subprocess.run(["ffmpeg", "-v", "error", "-f", "lavfi", "-i", source, *options, f"file:{path}"], check=True)


def numbers(frames):
    images = [Image.open(io.BytesIO(base64.b64decode(frame["b64"]))) for frame in frames]
    return [round(np.mean(image) / 8) for image in images]


def records(folder, split="train"):
    return list(tfds.as_numpy(tfds.builder_from_directory(folder).as_dataset(split=split)))


@pytest.mark.parametrize("name", ["a.mp3", "a.ogg", "a.opus", "a.m4a", "a.aiff", "a.wav"])
def test_a_second_is_a_second_and_starts_on_time(mill, name):
    make(mill.folder / name, "sine=f=100:r=48000:d=1", *["-c:a", "pcm_mulaw"] * (name == "a.wav"))
    dataset = mill.build({"sound": "audio"}, [{"sound": name}])
    samples = np.array(cat(dataset.folder)[0]["sound"])
    assert len(samples) == 48000
    assert np.abs(samples - 4096 * np.sin(np.arange(48000) * 2 * np.pi / 480)).mean() < 200  # five samples late is more
    version = subprocess.run(["ffmpeg", "-version"], capture_output=True, text=True).stdout.split()[2]
    assert json.loads((dataset.folder / "manifest.json").read_text())["facts"]["ffmpeg"] == version


@pytest.mark.parametrize("name", ["a.mp3", "a.flac"])
def test_a_stored_file_is_decoded_by_a_second_build(mill, name):
    make(mill.folder / name, "sine=r=16000:d=0.5")
    direct = cat(mill.build({"sound": "audio"}, [{"sound": name}]).folder)
    as_file = {"sound": {"type": "audio", "store_as": "file"}}
    first = mill.build_spec("--overwrite", input={"paths": "records.jsonl"}, features=as_file)
    first.folder.rename(mill.folder / "first")
    assert cat(mill.build_spec(input={"paths": "first"}, features={"sound": "audio"}).folder) == direct


@pytest.mark.parametrize("name", ["-i http:a.mp4", "a.webm", "a.avi", "a.mkv"])
def test_frames_are_chosen_by_time(mill, name):
    make(mill.folder / name, COUNTING, "-pix_fmt", "yuv420p", "-g", "12", "-q:v", "2")
    clip = {"type": "video", "from": "clip"}
    features = {
        "all": clip,
        "first": clip | {"max_length": 3},
        "last": clip | {"max_length": 2, "truncate": "start"},
        "sparse": clip | {"fps": 5},
        "since": "float32",
        "until": "float32",
        "part": clip | {"start": "since", "end": "until"},
    }
    (got,) = cat(mill.build(features, [{"clip": name, "since": 14 / 30, "until": 20 / 30}]).folder)
    assert [numbers(got[key]) for key in ("all", "first", "last")] == [list(range(30)), [0, 1, 2], [28, 29]]
    assert numbers(got["part"]) == list(range(14, 20))
    assert np.diff(numbers(got["sparse"])).tolist() == [6] * 4


def test_damaged_files_and_playlists_are_bad_records(mill):
    make(mill.folder / "a.mp4", "testsrc=s=64x48:d=2", "-pix_fmt", "yuv420p", "-movflags", "faststart")
    whole = (mill.folder / "a.mp4").read_bytes()
    (mill.folder / "cut.mp4").write_bytes(whole[: len(whole) * 3 // 4])
    (mill.folder / "list.mp4").write_text("ffconcat version 1.0\nfile a.mp4\n")
    make(mill.folder / "sound.m4a", "sine=d=0.1")
    mill.write_records({"clip": name} for name in ("cut.mp4", "a.mp4", "list.mp4", "sound.m4a"))
    dataset = mill.build_spec("--max_bad_records=3", input={"paths": "records.jsonl"}, features={"clip": "video"})
    assert [len(record["clip"]) for record in cat(dataset.folder)] == [50]
    errors = [json.loads(line)["error"] for line in (dataset.folder / "rejected.jsonl").open()]
    assert ["ffmpeg cannot decode" in error for error in errors] == [True, False, False]
    assert "no track" in errors[2] and "0x" not in "".join(errors)


@pytest.mark.parametrize("name", ["a.mp3", "a.ogg", "a.opus", "a.aiff", "a.avi", "a.flv", "a.gif"])
def test_a_file_that_is_cut_short_is_a_bad_record(mill, name):
    kind = "video" if name in ("a.avi", "a.flv", "a.gif") else "audio"
    make(mill.folder / name, "testsrc=s=64x48:d=4" if kind == "video" else "anoisesrc=d=4")
    whole = (mill.folder / name).read_bytes()
    (mill.folder / "cut").write_bytes(whole[: len(whole) * 3 // 4])
    mill.write_records([{"file": name}, {"file": "cut"}])
    dataset = mill.build_spec("--max_bad_records=1", input={"paths": "records.jsonl"}, features={"file": kind})
    assert "cut short" in json.loads((dataset.folder / "rejected.jsonl").read_text())["error"]


@pytest.mark.parametrize("name", ["a.ogg", "a.opus"])
def test_a_file_that_lacks_a_page_is_a_bad_record(mill, name):
    make(mill.folder / name, "anoisesrc=d=8")
    pages = (mill.folder / name).read_bytes().split(b"OggS")
    (mill.folder / "gap").write_bytes(b"OggS".join(pages[:6] + pages[7:]))
    mill.write_records([{"file": name}, {"file": "gap"}])
    dataset = mill.build_spec("--max_bad_records=1", input={"paths": "records.jsonl"}, features={"file": "audio"})
    assert "lacks a part" in json.loads((dataset.folder / "rejected.jsonl").read_text())["error"]


def test_the_end_is_a_time_of_the_video_whatever_its_rate(mill):
    # Frames 10 and later come five seconds late.
    make(mill.folder / "a.mkv", COUNTING + r",setpts=PTS+gte(N\,10)*5/TB", "-fps_mode", "passthrough", "-c:v", "ffv1")
    clip = {"type": "video", "from": "clip", "start": "since", "end": "until"}
    features = {"since": "float32", "until": "float32", "all": clip, "sparse": clip | {"fps": 10}}
    given = [{"clip": "a.mkv", "since": 3, "until": 5.5}, {"clip": "a.mkv", "since": 0.2, "until": 1.2}]
    late, early = cat(mill.build(features, given).folder)
    assert numbers(late["all"]) == list(range(10, 15)) and numbers(early["all"]) == [6, 7, 8, 9]
    assert len(early["sparse"]) == 10 and max(numbers(early["sparse"])) == 9


def test_common_voice(recipe):
    first, second = records(recipe("common_voice"))
    assert first["sentence"] == b'"Low tones carry far," it says.' and len(first["speech"]) == 8000
    assert np.abs(np.fft.rfft(second["speech"])).argmax() * 2 == 440


def test_librispeech(recipe):
    last = records(recipe("librispeech"))[-1]
    assert (last["speaker_id"], last["chapter_id"], last["transcript"]) == (26, 495, b"THE LAST TONE")
    wanted, _ = soundfile.read(ROOT / "examples/data/librispeech/26/495/26-495-0000.flac", dtype="int16")
    assert np.array_equal(last["speech"], wanted)


def test_clips(recipe):
    shapes = {record["name"]: record["frames"].shape for record in records(recipe("clips"))}
    assert shapes == {b"second.mp4": (10, 32, 32, 3), b"first.mp4": (5, 32, 32, 3)}


def test_lerobot(recipe):
    episodes = {episode["episode_index"]: list(episode["steps"]) for episode in records(recipe("lerobot"))}
    assert [len(episodes[0]), len(episodes[1])] == [7, 5]
    for index, step in enumerate(episodes[0] + episodes[1]):
        seen = step["observation"]
        assert step["action"].tolist() == [index / 2, 1] and seen["state"][0] == index / 8
        for camera, first in ("image", 30), ("wrist_image", 120):
            assert abs(seen[camera].mean() - (first + 8 * index - 16) * 255 / 219) < 4
        assert (step["is_first"], step["is_last"]) == (index in (0, 7), index in (6, 11))
        assert step["language_instruction"] == (b"reach the block" if index < 7 else b"lift the block")


@pytest.mark.parametrize("name", ["a.mkv", "a.webm", "a.mpg"])
def test_frames_at_uneven_times_are_all_taken(mill, name):
    uneven = ",settb=1/90000,setpts='(N/30+gt(N,15)*mod(N,2)/40)/TB'"
    options = ["-fps_mode", "passthrough", "-enc_time_base", "1/90000"]
    if name == "a.mpg":  # its times are even, but ffmpeg guesses some
        uneven, options = "", []
    make(mill.folder / name, COUNTING + uneven, *options, "-pix_fmt", "yuv420p", "-q:v", "2")
    (got,) = cat(mill.build({"clip": {"type": "video"}}, [{"clip": name}]).folder)
    assert numbers(got["clip"]) == list(range(30))
