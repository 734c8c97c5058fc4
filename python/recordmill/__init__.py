"""Builds datasets for machine learning, reads them, and prepares single records as a build would."""

from ._building import Result, build
from ._command import Error
from ._preparing import Dropped, Preparer
from ._reading import Dataset, read

__all__ = ["Dataset", "Dropped", "Error", "Preparer", "Result", "build", "read"]
