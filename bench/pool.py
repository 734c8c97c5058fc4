"""What the Python peers share: a process a core, each turning pieces of the input into files of records."""

import contextlib
import math
import multiprocessing
import os
import sys
import time
import zlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import tensorflow as tf
from array_record.python.array_record_module import ArrayRecordWriter
from inputs import CORES, MB, header

# An encoder gets a workload's name and either whole lines or a row group, and gives serialized Examples.
Encoder = Callable[[str, bytes | pa.Table], Iterable[bytes]]
# A piece is a range of a plain file, lines from a gzip file, or a row group's number.
Piece = range | bytes | int


def pieces(workload: str, path: Path) -> Iterator[Piece]:
    if path.suffix == ".parquet":
        yield from range(pq.read_metadata(path).num_row_groups)
    elif path.suffix == ".gz":
        # A gzip stream cannot be cut, so this process inflates it while the others convert.
        inflater, rest, skip = zlib.decompressobj(wbits=31), b"", len(header(workload))
        with path.open("rb") as packed:
            while block := packed.read(MB // 4):
                lines, _, rest = (rest + inflater.decompress(block))[skip:].rpartition(b"\n")
                skip = 0
                if lines:
                    yield lines
    else:
        size = path.stat().st_size
        count = CORES * math.ceil(size / (2 * MB) / CORES)
        yield from (range(size * k // count, size * (k + 1) // count) for k in range(count))


def load(workload: str, path: Path, piece: Piece) -> bytes | pa.Table:
    if isinstance(piece, int):
        return pq.ParquetFile(path).read_row_group(piece, use_threads=False)
    if isinstance(piece, bytes):
        return piece
    with path.open("rb") as file:
        file.seek(piece.start)
        if piece.start or header(workload):
            file.readline()
        return file.read(piece.stop - file.tell()) + file.readline()


def convert(job: tuple[Encoder, str, Path, Piece, str]) -> None:
    encode, workload, path, piece, shard = job
    options = os.environ.get("ARRAY_RECORD_OPTIONS")
    with contextlib.closing(ArrayRecordWriter(shard, options) if options else tf.io.TFRecordWriter(shard)) as writer:
        for example in encode(workload, load(workload, path, piece)):
            writer.write(example)


def serve(encode: Encoder) -> None:
    """Answers each line "WORKLOAD tab INPUT tab FOLDER" with its seconds, which leave out all start-up."""
    with multiprocessing.get_context("fork").Pool(CORES) as pool:
        for request in sys.stdin:
            workload, source, folder = request.rstrip("\n").split("\t")
            began, path = time.perf_counter(), Path(source)
            jobs = ((encode, workload, path, p, f"{folder}/part-{k:05}") for k, p in enumerate(pieces(workload, path)))
            list(pool.imap_unordered(convert, jobs))
            print(time.perf_counter() - began, flush=True)
