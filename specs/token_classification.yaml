# yaml-language-server: $schema=spec.schema.json
name: tagged_words
description: Words with a tag each, as padded ids with a label on each word's first token and -100 elsewhere
input:
  paths: ../examples/data/entities/*.jsonl
features:
  tokens:
    type: tokens
    from: words
    words: true
    tokenizer: ../examples/data/tokenizers/wordpiece
    max_length: 32
    pad: true
  tags: {dtype: string, sequence_rank: 1, store: false}
  labels:
    dtype: int32
    shape: [32]
    value: >-
      cel.bind(w, tokens_word_ids, lists.range(size(w)).map(i,
        w[i] < 0 || i > 0 && w[i - 1] == w[i] ? -100 : {"O": 0, "B-PLACE": 1, "I-PLACE": 2, "B-DAY": 3}[tags[w[i]]]))
