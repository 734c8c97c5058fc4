# yaml-language-server: $schema=spec.schema.json
name: web_text
description: Raw text to packed tokens, by way of rules, masking, near-duplicates, a benchmark and a mixture
input:
  sources:
    web:
      paths: ../examples/data/web/pages.jsonl
      # quality.yaml has all of Gopher's and FineWeb's rules.
      keep:
        long_enough: stats.words >= 50
        prose: stats.alphabetic_tokens >= 0.8 && stats.punctuated_lines >= 0.12
        no_boilerplate: stats.duplicate_lines <= 0.3 && stats.top_2gram <= 0.2 && stats.duplicate_5gram <= 0.15
    books:
      paths: ../examples/data/mixture/books.csv
      fields: {text: content}
features:
  text: string
  stats: {type: text_stats, from: text, store: false}
steps:
  - features:
      text:
        dtype: string
        value: 'text.contains("@") ? regex.replace(text, r"[\w.+-]+@[\w-]+(\.[\w-]+)+", "<email>") : text'
  - features:
      text:
        dtype: string
        value: 'regex.replace(text, r"\b(\d{1,3}\.){3}\d{1,3}\b", "<ip>")'
  # Before dedup, so that no clean text loses to a copy which is then excluded.
  - exclude: {of: text, paths: ../examples/data/web/quiz.jsonl, fields: [question]}
  - dedup: {near: text}
  - features:
      tokens: {type: tokens, from: text, tokenizer: ../examples/data/tokenizers/bpe, eos: "<|endoftext|>"}
  - mix: {by: _source, weights: {web: 80, books: 20}, size: size(tokens), max_repeats: 2}
  - drop: text
  - pack: {length: 64}
output:
  shuffle: true
