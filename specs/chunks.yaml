# yaml-language-server: $schema=spec.schema.json
# Neighbouring chunks share 8 tokens. min_size keeps a document's end, and a document that is shorter than a chunk.
name: article_chunks
description: Each article as chunks of up to 32 tokens, which overlap by 8
input:
  paths: ../examples/data/articles/*.jsonl
dedup: {by: text}
features:
  id: int64
  text: {dtype: string, store: false}
  tokens: {type: tokens, from: text, tokenizer: ../examples/data/tokenizers/bpe}
steps:
  - explode: {of: tokens, window: {size: 32, stride: 24, min_size: 1}, index: chunk, count: chunks}
