# yaml-language-server: $schema=spec.schema.json
name: document_ids
description: A list of token ids for each document, for a trainer that packs by itself
input:
  paths: ../examples/data/articles/*.jsonl
features:
  ids: {type: tokens, from: text, tokenizer: ../examples/data/tokenizers/bpe, special_tokens: false}
