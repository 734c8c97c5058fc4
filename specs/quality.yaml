# yaml-language-server: $schema=spec.schema.json
name: quality
description: English documents that pass Gopher's rules for repetition and quality, and FineWeb's.

input:
  paths: ../examples/data/web/pages.jsonl

features:
  id: int64
  text: string
  stats: {type: text_stats, from: text, store: false}

keep:
  # Repetition: Rae and others, 2021, table A1.
  gopher_duplicate_paragraphs: stats.duplicate_paragraphs <= 0.3
  gopher_duplicate_paragraph_characters: stats.duplicate_paragraph_characters <= 0.2
  gopher_duplicate_lines: stats.duplicate_lines <= 0.3
  gopher_duplicate_line_characters: stats.duplicate_line_characters <= 0.2
  gopher_top_2gram: stats.top_2gram <= 0.2
  gopher_top_3gram: stats.top_3gram <= 0.18
  gopher_top_4gram: stats.top_4gram <= 0.16
  gopher_duplicate_5gram: stats.duplicate_5gram <= 0.15
  gopher_duplicate_6gram: stats.duplicate_6gram <= 0.14
  gopher_duplicate_7gram: stats.duplicate_7gram <= 0.13
  gopher_duplicate_8gram: stats.duplicate_8gram <= 0.12
  gopher_duplicate_9gram: stats.duplicate_9gram <= 0.11
  gopher_duplicate_10gram: stats.duplicate_10gram <= 0.1

  # Quality: the same paper, appendix A.1.1.
  gopher_length: stats.words >= 50 && stats.words <= 100000
  gopher_word_length: stats.mean_word_length >= 3.0 && stats.mean_word_length <= 10.0
  gopher_hashes: stats.hashes <= 0.1
  gopher_ellipses: stats.ellipses <= 0.1
  gopher_bullet_lines: stats.bullet_lines <= 0.9
  gopher_ellipsis_lines: stats.ellipsis_lines <= 0.3
  gopher_alphabetic: stats.alphabetic_tokens >= 0.8
  gopher_stop_words: stats.stop_words >= 2

  # FineWeb: Penedo and others, 2024, with the thresholds of its published code.
  fineweb_punctuated_lines: stats.punctuated_lines >= 0.12
  fineweb_short_lines: stats.short_lines <= 0.67
  fineweb_duplicate_line_characters: stats.duplicate_line_characters <= 0.01
  fineweb_newlines: stats.newlines <= 0.3
