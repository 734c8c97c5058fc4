# yaml-language-server: $schema=spec.schema.json
name: preference_pairs
description: A chosen and a rejected way to go on from one prompt, each with a loss mask
input:
  paths: ../examples/data/preferences/*.jsonl
features:
  chosen: &answer
    type: tokens
    prompt: prompt
    tokenizer: ../examples/data/tokenizers/bpe
    chat: true
    max_length: 512
    truncate: error
  rejected: *answer
