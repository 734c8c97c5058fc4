# yaml-language-server: $schema=spec.schema.json
name: text_topics
description: Texts as BERT takes them, padded and with a mask, and their classes
input:
  paths: ../examples/data/articles/*.jsonl
features:
  input_ids: {type: tokens, from: text, tokenizer: ../examples/data/tokenizers/wordpiece, max_length: 40, pad: true}
  label: {type: class_label, from: topic, learn: true}
