"""Reads a shard with Megatron's reader, prints its documents, and writes them again with its builder.

with_megatron.py SHARD COPY VOCABULARY runs in the Python that has PyTorch.
"""

import json
import sys

import torch
from megatron.core.datasets.indexed_dataset import DType, IndexedDataset, IndexedDatasetBuilder


def main(shard: str, copy: str, vocabulary: str) -> None:
    dataset = IndexedDataset(shard)
    documents = [dataset[index].tolist() for index in range(len(dataset))]
    builder = IndexedDatasetBuilder(copy + ".bin", dtype=DType.optimal_dtype(int(vocabulary)))
    for ids in documents:
        builder.add_document(torch.tensor(ids), [len(ids)])
    builder.finalize(copy + ".idx")
    print(json.dumps(documents))


if __name__ == "__main__":
    main(*sys.argv[1:])
