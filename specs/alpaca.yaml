# yaml-language-server: $schema=spec.schema.json
name: instruction_tuning
description: Instructions in Alpaca's layout, with a loss mask over each answer
input:
  paths: ../examples/data/instructions/tasks.json
features:
  instruction: {dtype: string, store: false}
  input: {dtype: string, default: "", store: false}
  prompt:
    dtype: string
    store: false
    value: >-
      "### Instruction:\n" + instruction +
      (input == "" ? "" : "\n\n### Input:\n" + input) +
      "\n\n### Response:\n"
  tokens:
    type: tokens
    prompt: prompt
    from: output
    tokenizer: ../examples/data/tokenizers/bpe
    eos: "<|endoftext|>"
    max_length: 512
