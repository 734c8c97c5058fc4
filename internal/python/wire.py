"""Python's side of the frames that carry records to and from Recordmill. The Go package wire describes them."""

from __future__ import annotations

import datetime
import decimal
import itertools
import json
import os
import struct
from collections.abc import Iterator, Mapping
from typing import IO, Any, Protocol

import numpy as np

HEADER = struct.Struct("<QQQ")
UNITS = {"days": "D", "s": "s", "ms": "ms", "us": "us", "ns": "ns"}
# A dtype that is not here keeps its kind and is widened to 8 bytes.
SENT_AS = {"u1": "u1", "f2": "f4", "f4": "f4", "f8": "f8"}


class Readable(Protocol):
    def read(self, size: int, /) -> bytes: ...


def receive(stream: Readable) -> tuple[str, Any, bytes]:
    """Returns a frame's kind, value and data. The kind is empty at the stream's end."""
    header = stream.read(HEADER.size)
    if len(header) < HEADER.size:
        return "", None, b""
    kind, text_size, data_size = HEADER.unpack(header)
    text, data = stream.read(text_size), stream.read(data_size)
    if len(text) + len(data) < text_size + data_size:
        return "", None, b""
    return chr(kind), json.loads(text) if text else None, data


class Encoder:
    """Makes frames of values. It is for one thread."""

    def __init__(self) -> None:
        self.pieces: list[Any] = []
        self.size = 0
        self.dumps = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=self.plain).encode

    def frame(self, kind: str, value: Any) -> list[Any]:
        """Returns its pieces, which borrow the value's arrays."""
        self.pieces, self.size = [], 0
        text = self.dumps(value).encode()
        return [HEADER.pack(ord(kind), len(text), self.size) + text, *self.pieces]

    def attach(self, kind: str, data: Any, shape: tuple[int, ...]) -> dict[str, Any]:
        self.pieces.append(data)
        self.size += len(data)
        return {"\0": [kind, self.size - len(data), *shape]}

    def plain(self, value: Any) -> Any:
        """Takes what JSON has no form for."""
        if isinstance(value, (bytes, bytearray, memoryview)):
            data = bytes(value)
            return self.attach("bytes", data, (len(data),))
        if isinstance(value, np.ndarray):
            return self.array(value)
        if isinstance(value, np.datetime64):
            return None if np.isnat(value) else str(value + np.timedelta64(0, "D"))  # a month gets its first day
        if isinstance(value, np.generic):
            return value.item()
        if type(value).__name__ in ("NAType", "NaTType"):  # pandas has these for None
            return None
        if isinstance(value, datetime.date):
            return value.isoformat()
        if isinstance(value, (decimal.Decimal, os.PathLike)):
            return str(value)
        if isinstance(value, Mapping):
            return dict(value)
        if hasattr(value, "isna") and hasattr(value, "astype"):
            return from_pandas(value)
        if hasattr(value, "to_pylist"):
            return value.to_pylist()
        if hasattr(value, "__array__"):
            return np.asarray(value)
        raise TypeError(f"a {type(value).__name__} cannot be a feature's value")

    def array(self, array: np.ndarray) -> Any:
        kind, size = array.dtype.kind, array.dtype.itemsize
        if array.ndim == 0:
            return None if np.any(getattr(array, "mask", False)) else array[()]
        if kind == "M":
            unit = next((name for name, own in UNITS.items() if np.datetime_data(array.dtype) == (own, 1)), None)
            if unit is None or np.isnat(array).any():
                return list(array)
            return self.attach(unit, array.astype("<i8").tobytes(), array.shape)
        if kind not in "iuf" or (kind, size) == ("u", 8) or size > 8 or type(array).__name__ == "MaskedArray":
            return array.tolist()
        sent = SENT_AS.get(f"{kind}{size}", "i8")
        return self.attach(sent, np.ascontiguousarray(array, "<" + sent).reshape(-1).view(np.uint8), array.shape)


def from_pandas(value: Any) -> Any:
    """As one array, a column with gaps or a table of several dtypes would be rounded to floats."""
    dtypes = set(value.dtypes) if value.ndim == 2 else {value.dtype}
    if len(dtypes) == 1 and all(isinstance(dtype, np.dtype) and dtype.kind != "O" for dtype in dtypes):
        return np.asarray(value)
    objects = np.array(value.astype(object), dtype=object)
    objects[np.asarray(value.isna())] = None
    return objects.tolist()


def send(stream: IO[bytes], pieces: list[Any]) -> None:
    stream.writelines(pieces)
    stream.flush()


def cut(values: Any, ends: list[int]) -> list[Any]:
    return [values[start:end] for start, end in zip(itertools.chain((0,), ends), ends, strict=False)]


class Leaf:
    """A feature that holds values. It turns the arrays of a frame into a column."""

    def __init__(self, described: dict[str, Any]) -> None:
        self.path: list[str] = described["path"]
        self.shape: list[int] = described["shape"]
        self.sequence_rank: int = described["sequence_rank"]
        self.dtype, self.is_json = described["dtype"], described["type"] == "json"
        self.names = described["names"] and [*described["names"], None]
        self.is_text = self.dtype in ("string", "bytes")
        self.sent_as = np.dtype("<f8" if self.dtype == "float64" else "<f4" if "float" in self.dtype else "<i8")
        if described["unit"]:
            self.dtype = f"datetime64[{UNITS[described['unit']]}]"
        elif self.dtype == "bfloat16":
            self.dtype = "float32"

    def values(self, arrays: Iterator[memoryview]) -> Any:
        """Returns them flat: numbers as an array of its own, and anything else as a list."""
        numbers = np.frombuffer(next(arrays), self.sent_as)
        if not self.is_text:
            return [self.names[index] for index in numbers.tolist()] if self.names else numbers.astype(self.dtype)
        texts = cut(bytes(next(arrays)), numbers.tolist())
        if self.is_json:
            return [json.loads(text or b"null") for text in texts]
        return texts if self.dtype == "bytes" else [text.decode(errors="surrogateescape") for text in texts]

    def column(self, arrays: Iterator[memoryview]) -> Any:
        """Returns an array if it has numbers in a fixed shape for every record, and else a list."""
        absent = next(arrays)
        lengths = [np.frombuffer(next(arrays), "<i8") for _ in self.shape]
        values = self.values(arrays)
        holds_numbers = isinstance(values, np.ndarray)
        for depth in reversed(range(len(self.shape))):
            if isinstance(values, np.ndarray) and self.shape[depth] >= 0:
                values = values.reshape(len(lengths[depth]), self.shape[depth], *values.shape[1:])
                continue
            is_tensor = holds_numbers and isinstance(values, list) and depth >= self.sequence_rank
            values = cut(values, lengths[depth].cumsum().tolist())
            if is_tensor:
                values = [np.array(rows, self.dtype) for rows in values]
        if not absent:
            return values
        if not self.shape:
            return [None if gap else value for gap, value in zip(absent, as_list(values), strict=True)]
        present = iter(values)
        return [None if gap else next(present) for gap in absent]


def as_list(column: Any) -> list[Any]:
    """Gives single numbers as Python's own."""
    if isinstance(column, np.ndarray):
        return column.tolist() if column.ndim == 1 and column.dtype.kind != "M" else list(column)
    return column


def rows(columns: dict[str, Any]) -> list[dict[str, Any]]:
    names = list(columns)
    return [dict(zip(names, row, strict=True)) for row in zip(*map(as_list, columns.values()), strict=True)]


class Decoder:
    """Makes a column for each outermost feature. That of a group is a list of dicts."""

    def __init__(self, described: list[dict[str, Any]]) -> None:
        self.leaves = [Leaf(leaf) for leaf in described]
        self.has_groups = any(len(leaf.path) > 1 for leaf in self.leaves)

    def columns(self, sizes: list[int], data: bytes) -> dict[str, Any]:
        view, arrays, start = memoryview(data), [], 0
        for size in sizes[1:]:
            arrays.append(view[start : start + size])
            start += (size + 7) & ~7
        tree: dict[str, Any] = {}
        each_array = iter(arrays)
        for leaf in self.leaves:
            group = tree
            for name in leaf.path[:-1]:
                group = group.setdefault(name, {})
            group[leaf.path[-1]] = leaf.column(each_array)
        return self.joined(tree) if self.has_groups else tree

    def joined(self, tree: dict[str, Any]) -> dict[str, Any]:
        """A group of which a record has nothing is None."""
        for name, member in tree.items():
            if isinstance(member, dict):
                groups = rows(self.joined(member))
                tree[name] = [group if any(v is not None for v in group.values()) else None for group in groups]
        return tree
