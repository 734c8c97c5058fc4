"""Reads demonstrations in the layout of robomimic and LIBERO."""

from collections.abc import Iterator
from typing import Any

import h5py


def episodes(path: str) -> Iterator[dict[str, Any]]:
    with h5py.File(path) as file:
        for name, demo in file["data"].items():
            images, states, actions = demo["obs/camera"][:], demo["obs/joints"][:], demo["actions"][:]
            instruction = demo.attrs["instruction"]
            steps = [
                {
                    "observation": {"image": images[i], "state": states[i]},
                    "action": actions[i],
                    "language_instruction": instruction,
                    "is_first": i == 0,
                    "is_last": i == len(actions) - 1,
                }
                for i in range(len(actions))
            ]
            yield {"demo": name, "steps": steps}
