name: english_only
description: The texts that a classifier takes for English. It needs py3langid.
input: {paths: ../data/greetings}
features: {text: string}
steps:
  - python: {function: language.py:identify, takes: [text], features: {language: string, score: float32}}
  - keep: {english: language == "en" && score > 0.8}
  - drop: [language]
