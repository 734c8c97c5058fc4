"""Embeds texts. Each interpreter imports this file once, and so loads the model once."""

import os
from typing import Any

import numpy as np
import onnxruntime
from huggingface_hub import snapshot_download
from tokenizers import Tokenizer

FILES = ["tokenizer.json", "onnx/model.onnx"]
FOLDER = os.environ.get("MODEL_FOLDER") or snapshot_download("Xenova/all-MiniLM-L6-v2", allow_patterns=FILES)

TOKENIZER = Tokenizer.from_file(f"{FOLDER}/tokenizer.json")
TOKENIZER.enable_padding()
TOKENIZER.enable_truncation(256)

onnxruntime.disable_telemetry_events()
OPTIONS = onnxruntime.SessionOptions()
OPTIONS.intra_op_num_threads = 1  # there is an interpreter for each core
MODEL = onnxruntime.InferenceSession(f"{FOLDER}/onnx/model.onnx", OPTIONS)


def embed(columns: dict[str, Any]) -> dict[str, Any]:
    texts = TOKENIZER.encode_batch(columns["text"])
    ids, mask = np.array([text.ids for text in texts]), np.array([text.attention_mask for text in texts])
    (states,) = MODEL.run(None, {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)})
    sums = (states * mask[..., None]).sum(axis=1)
    return {"embedding": sums / np.linalg.norm(sums, axis=1, keepdims=True)}
