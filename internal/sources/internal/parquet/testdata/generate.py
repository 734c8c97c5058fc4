"""Writes the files in this folder with pyarrow: one table, stored in several ways."""

import uuid
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

COLUMNS = {
    "flag": (True, pa.bool_()),
    "i8": (-128, pa.int8()),
    "u16": (65535, pa.uint16()),
    "u32": (2**32 - 1, pa.uint32()),
    "u64": (2**64 - 1, pa.uint64()),
    "half": (-1.5, pa.float16()),
    "double": (0.1, pa.float64()),
    "price": (Decimal("-0.05"), pa.decimal128(9, 2)),
    "wide": (Decimal("12345678901234567890123456.789"), pa.decimal128(38, 3)),
    "day": (-1, pa.date32()),
    "at": (1_700_000_000_123_456_789, pa.timestamp("ns")),
    "clock": (1000, pa.time32("ms")),
    "text": ("é", pa.string()),
    "json": ('{"a":1}', pa.json_()),
    "raw": (b"ab", pa.binary()),
    "fixed": (b"\0\xff", pa.binary(2)),
    "id": (uuid.UUID(int=0x0123456789ABCDEF0123456789ABCDEF).bytes, pa.uuid()),
    "nothing": (None, pa.null()),
    "ragged": ([[1, 2], [], None, [3, None]], pa.list_(pa.list_(pa.int32()))),
    "map": ([("k", 1.0), ("l", None)], pa.map_(pa.string(), pa.float32())),
    "group": ({"a": None, "b": [7]}, pa.struct([("a", pa.string()), ("b", pa.list_(pa.uint8()))])),
}
FORMS = {
    "default": {},
    "spark": {"use_deprecated_int96_timestamps": True, "store_decimal_as_integer": True, "compression": "gzip"},
    "encoded": {
        "data_page_version": "2.0",
        "compression": "none",
        "use_dictionary": False,
        "column_encoding": {
            **dict.fromkeys(["i8", "u32", "u64", "at"], "DELTA_BINARY_PACKED"),
            **dict.fromkeys(["half", "double", "wide", "day"], "BYTE_STREAM_SPLIT"),
            **dict.fromkeys(["text", "fixed"], "DELTA_BYTE_ARRAY"),
            "raw": "DELTA_LENGTH_BYTE_ARRAY",
        },
    },
}

table = pa.table({name: pa.array([value, None, value], dtype) for name, (value, dtype) in COLUMNS.items()})
for form, options in FORMS.items():
    path = Path(__file__).with_name(f"{form}.parquet")
    pq.write_table(table, path, store_schema=False, write_statistics=False, **options)
