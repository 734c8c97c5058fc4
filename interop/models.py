"""Downloads the published tokenizers and the model that the tests and benchmarks use: models.py FOLDER."""

import sys
from pathlib import Path

from huggingface_hub import hf_hub_download

MODELS = {
    "openai-community/gpt2": ["tokenizer.json"],
    "FacebookAI/roberta-base": ["tokenizer.json"],
    "google-bert/bert-base-uncased": ["tokenizer.json"],
    "google-bert/bert-base-cased": ["tokenizer.json"],
    "google-t5/t5-small": ["tokenizer.json", "spiece.model"],
    "FacebookAI/xlm-roberta-base": ["tokenizer.json", "sentencepiece.bpe.model"],
    "HuggingFaceTB/SmolLM2-135M-Instruct": ["tokenizer.json", "tokenizer_config.json"],
    "Xenova/all-MiniLM-L6-v2": ["tokenizer.json", "onnx/model.onnx"],
}

if __name__ == "__main__":
    for model, names in MODELS.items():
        for name in names:
            hf_hub_download(model, name, local_dir=Path(sys.argv[1], model.split("/")[1]))
