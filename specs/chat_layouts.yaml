# yaml-language-server: $schema=spec.schema.json
name: chats_of_three_layouts
description: Chats as messages, in ShareGPT's layout and in Alpaca's, all through one template
input:
  sources:
    tutoring:
      paths: ../examples/data/tutoring/*.jsonl
    dialogues:
      paths: ../examples/data/dialogues/*.jsonl
      features:
        tokens:
          type: tokens
          from: conversations
          tokenizer: ../examples/data/tokenizers/bpe
          chat: {layout: sharegpt}
    instructions:
      paths: ../examples/data/instructions/tasks.json
      features:
        instruction: {dtype: string, store: false}
        input: {dtype: string, default: "", store: false}
        question: {dtype: string, value: 'input == "" ? instruction : instruction + "\n\n" + input', store: false}
        tokens:
          type: tokens
          prompt: question
          from: output
          tokenizer: ../examples/data/tokenizers/bpe
          chat: true
features:
  source: {dtype: string, from: _source}
  tools: {type: json, optional: true, store: false}
  tokens: {type: tokens, from: messages, tokenizer: ../examples/data/tokenizers/bpe, chat: true, tools: tools}
output:
  shuffle: true
