# yaml-language-server: $schema=spec.schema.json
name: packed_dialogues
description: Conversations in ShareGPT's layout, packed whole into rows with their loss masks
input:
  paths: ../examples/data/dialogues/*.jsonl
features:
  tokens:
    type: tokens
    from: conversations
    tokenizer: ../examples/data/tokenizers/bpe
    chat: {layout: sharegpt}
    max_length: 160
pack: {length: 160, method: whole}
