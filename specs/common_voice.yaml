# yaml-language-server: $schema=spec.schema.json
name: common_voice
description: Sentences and their MP3 clips in Common Voice's layout, at 16 kHz. It needs ffmpeg.
input:
  quote: none # a sentence may begin with a quote
  splits:
    train: ../examples/data/common_voice/train.tsv
    test: ../examples/data/common_voice/test.tsv
features:
  speech: {type: audio, from: path, root: ../examples/data/common_voice/clips, sample_rate: 16000, channels: 1}
  sentence: text
  client_id: string
  up_votes: int32
  down_votes: int32
  age: string
  gender: string
