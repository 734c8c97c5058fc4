# yaml-language-server: $schema=spec.schema.json
name: chat_tuning
description: Conversations as token ids, with a mask of what the assistant says
input:
  paths: ../examples/data/tutoring/*.jsonl
features:
  tools: {type: json, optional: true, store: false}
  tokens:
    type: tokens
    from: messages
    tokenizer: ../examples/data/tokenizers/bpe
    chat: true
    tools: tools
    max_length: 512
    truncate: error
