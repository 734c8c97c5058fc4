# yaml-language-server: $schema=spec.schema.json
name: pretraining_mixture
description: Three sources of text, mixed 70 to 20 to 10 by their tokens, and packed
input:
  sources:
    web:
      paths: ../examples/data/articles/*.jsonl
      keep: {long_enough: size(text) >= 20}
    books:
      paths: ../examples/data/mixture/books.csv
      fields: {text: content}
    faq:
      paths: ../examples/data/mixture/faq.tsv
      features:
        q: {dtype: string, store: false}
        a: {dtype: string, store: false}
        text: {dtype: string, value: 'q + "\n" + a'}
features:
  source: {dtype: string, from: _source, store: false}
  text: {dtype: string, store: false}
  tokens: {type: tokens, from: text, tokenizer: ../examples/data/tokenizers/bpe, eos: "<|endoftext|>"}
steps:
  - dedup: {by: text}
  - mix: {by: source, weights: {web: 70, books: 20, faq: 10}, size: size(tokens), max_repeats: 2}
  - pack: {length: 64}
output:
  shuffle: true
