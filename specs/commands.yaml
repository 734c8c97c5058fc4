# yaml-language-server: $schema=spec.schema.json
name: whistled_commands
description: Short recordings in a folder for each word, at one sample rate
input:
  paths: ../examples/data/commands/*/*.wav
features:
  audio: {type: audio, from: content, sample_rate: 16000, channels: 1}
  label: {type: class_label, from: folder, names: [down, up]}
output:
  shuffle: true
