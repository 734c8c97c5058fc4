"""Audio agrees with libsndfile and with SciPy's polyphase filter, and TFDS loads it as Audio."""

import io

import numpy as np
import pytest
import scipy.signal
import soundfile
import tensorflow_datasets as tfds
from harness import ROOT, build, cat
from loading import load


def recorded(mill, name, subtype, channels=1, rate=16000, container=None, **keys):
    """Returns the dataset, and the file's samples on the scale of 16 bits."""
    given = np.random.default_rng(rate).uniform(-0.4, 0.4, (3001, channels))
    soundfile.write(mill.folder / name, given, rate, subtype, format=container)
    features = {"audio": {"type": "audio", "from": "content", "sample_rate": 16000, **keys}}
    dataset = mill.build_spec(input={"paths": name}, features=features)
    return dataset, soundfile.read(mill.folder / name)[0] * 32768


@pytest.mark.parametrize("channels", [1, 2, 6])
@pytest.mark.parametrize(
    ("name", "subtype"),
    [
        *(("a.wav", subtype) for subtype in ["PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE"]),
        *(("a.flac", subtype) for subtype in ["PCM_S8", "PCM_16", "PCM_24"]),
    ],
)
def test_samples_are_libsndfiles(mill, name, subtype, channels):
    container = "WAVEX" if channels == 6 and name == "a.wav" else None
    dataset, wanted = recorded(
        mill, name, subtype, channels, container=container, shape=[None, channels][: 1 + (channels > 1)]
    )
    (record,) = cat(dataset.folder)
    is_deep = subtype not in ("PCM_U8", "PCM_S8", "PCM_16")
    assert np.shape(record["audio"]) == wanted.shape
    assert np.abs(record["audio"] - wanted).max() <= 0.5001 * is_deep
    assert ("more than 16 bits" in " ".join(dataset.warnings)) == is_deep


@pytest.mark.parametrize("rate", [8000, 11025, 22050, 44100, 48000, 16001])
def test_resampling_is_scipys_to_within_rounding(mill, rate):
    dataset, given = recorded(mill, "a.flac", "PCM_16", 2, rate, shape=[None, 2])
    feature = tfds.builder_from_directory(dataset.folder).info.features["audio"]
    assert isinstance(feature, tfds.features.Audio) and feature.sample_rate == 16000
    assert np.abs(load(dataset.folder)[0]["audio"] - scipy.signal.resample_poly(given, 16000, rate)).max() < 0.51
    assert "1 sound resampled" in " ".join(dataset.warnings)


def test_channels_are_mixed_down_only_when_asked(mill):
    with pytest.raises(AssertionError, match="want audio with 1 channel, got 2"):
        recorded(mill, "a.wav", "PCM_16", 2)
    features = {"audio": {"type": "audio", "from": "content", "channels": 1}}
    dataset = mill.build_spec(input={"paths": "a.wav"}, features=features)
    wanted = soundfile.read(mill.folder / "a.wav")[0].mean(axis=1) * 32768
    assert np.abs(load(dataset.folder)[0]["audio"] - wanted).max() <= 0.5
    assert "1 sound mixed down" in " ".join(dataset.warnings)


@pytest.mark.parametrize("rate", [16000, 32000])
def test_a_file_is_stored_as_it_is_unless_it_has_another_rate(mill, rate):
    dataset, given = recorded(mill, "a.flac", "PCM_24", rate=rate, store_as="file")
    builder = tfds.builder_from_directory(dataset.folder)
    (record,) = builder.as_dataset(split="train", decoders={"audio": tfds.decode.SkipDecoding()})
    assert (record["audio"].numpy() == (mill.folder / "a.flac").read_bytes()) == (rate == 16000)
    samples, stored_rate = soundfile.read(io.BytesIO(record["audio"].numpy()))
    assert (
        stored_rate == 16000 and np.abs(samples * 32768 - scipy.signal.resample_poly(given, 16000, rate)).max() < 0.51
    )


def test_the_recipe_for_commands_loads_and_can_be_resharded(recipe, tmp_path):
    records = load(recipe("commands"))
    wanted = soundfile.read(ROOT / "examples/data/commands/up/1.wav", dtype="int16")[0].tolist()
    assert len(records) == 6 and {"audio": wanted, "label": 1} in records
    assert (
        load(build(recipe("commands") / "spec.yaml", tmp_path / "again", f"--input={recipe('commands')}").folder)
        == records
    )
