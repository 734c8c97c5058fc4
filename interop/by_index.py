"""Reads ArrayRecord datasets with each loader, and pickles the records: by_index.py OUTPUT FOLDER...

It runs in a Python that has no TensorFlow.
"""

import importlib.util
import pickle
from pathlib import Path
from typing import Any

import numpy as np


def listed(value: Any) -> Any:
    """Returns plain Python values, which compare with ==."""
    if isinstance(value, dict):
        return {key: listed(member) for key, member in value.items()}
    if isinstance(value, np.ndarray | np.generic):
        return listed(value.tolist()) if value.dtype == object else value.tolist()
    # An episode's steps are a data source of their own.
    is_list = hasattr(value, "__len__") and not isinstance(value, bytes | str)
    return [listed(value[index]) for index in range(len(value))] if is_list else value


def main(output: str, *folders: str) -> None:
    import grain
    import tensorflow_datasets as tfds
    import torch

    assert importlib.util.find_spec("tensorflow") is None
    sources = [tfds.builder_from_directory(folder).as_data_source(split="train") for folder in folders]
    # Starting workers takes seconds, so one set of them reads every dataset.
    joined = grain.MapDataset.concatenate([grain.MapDataset.source(source) for source in sources])
    in_workers = joined.map(listed).to_iter_dataset().mp_prefetch(grain.MultiprocessingOptions(num_workers=2))
    loaders = [torch.utils.data.DataLoader(each, batch_size=4, num_workers=2, collate_fn=list) for each in sources]
    read = {
        "data_source": [listed(source[index]) for source in sources for index in range(len(source))],
        "grain": list(in_workers),
        "torch": [listed(record) for loader in loaders for batch in loader for record in batch],
    }
    Path(output).write_bytes(pickle.dumps(read))


if __name__ == "__main__":
    from absl import app

    app.run(lambda arguments: main(*arguments[1:]))
