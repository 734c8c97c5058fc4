"""TFDS's side of functions.py, which prints its seconds: functions_script.py build DEMOS OUT FORMAT, or read OUT."""

import runpy
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
import tensorflow_datasets as tfds
from tensorflow_datasets.core.utils import gcs_utils

gcs_utils._is_gcs_disabled = True
read_episodes = runpy.run_path(str(Path(__file__).parent.parent / "examples/python/episodes.py"))["episodes"]


class Episodes(tfds.core.GeneratorBasedBuilder):
    VERSION = "1.0.0"

    def _info(self) -> Any:
        joints, image = (
            tfds.features.Tensor(shape=(7,), dtype=np.float32),
            tfds.features.Image(encoding_format=sys.argv[4]),
        )
        step = {"observation": {"image": image, "state": joints}, "action": joints}
        step |= {"language_instruction": tfds.features.Text(), "is_first": np.bool_, "is_last": np.bool_}
        features = tfds.features.FeaturesDict({"demo": np.str_, "steps": tfds.features.Dataset(step)})
        return tfds.core.DatasetInfo(builder=self, features=features)

    def _split_generators(self, _: Any) -> Any:
        return {"train": self._generate_examples()}

    def _generate_examples(self) -> Iterator[Any]:
        yield from enumerate(episode for path in sorted(Path(sys.argv[2]).iterdir()) for episode in read_episodes(path))


if __name__ == "__main__":
    tf.image.encode_jpeg(np.zeros((8, 8, 3), np.uint8))  # so that TensorFlow has started
    began = time.perf_counter()
    if sys.argv[1] == "build":
        Episodes(data_dir=sys.argv[3]).download_and_prepare(
            download_config=tfds.download.DownloadConfig(try_download_gcs=False)
        )
    else:
        sum(1 for _ in tfds.as_numpy(tfds.builder_from_directory(sys.argv[2]).as_dataset("train")))
    print(time.perf_counter() - began)
