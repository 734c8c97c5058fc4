import functools
import os
from collections.abc import Callable
from pathlib import Path

import pytest
from harness import ROOT, Mill, build


def pytest_configure():
    # These must be off before a test module loads a dataset: the tests use no network.
    os.environ["NO_GCE_CHECK"] = "true"
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    os.environ["HF_UPDATE_DOWNLOAD_COUNTS"] = "0"
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    from tensorflow_datasets.core.utils import gcs_utils

    assert hasattr(gcs_utils, "_is_gcs_disabled"), "TFDS has moved the switch for its public bucket"
    gcs_utils._is_gcs_disabled = True


@pytest.fixture
def mill(tmp_path):
    return Mill(tmp_path)


@pytest.fixture(scope="session")
def recipe(tmp_path_factory: pytest.TempPathFactory) -> Callable[..., Path]:
    """Builds a ready spec, once for each set of flags, and returns its folder."""

    @functools.cache
    def built(name: str, *flags: str) -> Path:
        return build(ROOT / "specs" / f"{name}.yaml", tmp_path_factory.mktemp(name) / "1.0.0", *flags).folder

    return built
