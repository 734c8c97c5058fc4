name: embedded_texts
description: Texts with their embeddings by all-MiniLM-L6-v2. It needs onnxruntime, tokenizers and huggingface_hub.
input: {paths: ../data/greetings}
features: {text: string}
steps:
  - python:
      function: embeddings.py:embed
      takes: [text]
      batch_size: 32
      features: {embedding: {dtype: float32, shape: [384]}}
