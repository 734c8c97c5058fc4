# yaml-language-server: $schema=spec.schema.json
name: librispeech
description: Transcripts and FLAC files in LibriSpeech's layout
input:
  format: text
  paths: ../examples/data/librispeech/**/*.trans.txt
features:
  line: {dtype: string, from: text, store: false} # the id, a space, and the words
  id: {dtype: string, value: 'line.split(" ", 2)[0]'}
  speaker_id: {dtype: int64, value: 'int(id.split("-")[0])'}
  chapter_id: {dtype: int64, value: 'int(id.split("-")[1])'}
  transcript: {type: text, value: 'line.split(" ", 2)[1]'}
  speech: {type: audio, value: id + ".flac", sample_rate: 16000}
