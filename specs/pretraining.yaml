# yaml-language-server: $schema=spec.schema.json
name: pretraining_text
description: Text that is filtered, deduplicated, tokenized and packed into rows of one length
input:
  paths: ../examples/data/articles/*.jsonl
keep:
  long_enough: size(text) >= 20
dedup: {by: text}
features:
  text: {dtype: string, store: false}
  tokens: {type: tokens, from: text, tokenizer: ../examples/data/tokenizers/bpe, eos: "<|endoftext|>"}
pack: {length: 64, method: concat}
output:
  shuffle: true
