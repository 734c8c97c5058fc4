# yaml-language-server: $schema=spec.schema.json
name: clips_by_class
description: Videos in a folder for each class, as frames. It needs ffmpeg.
input:
  paths: ../examples/data/clips
features:
  frames: {type: video, from: content, fps: 5, max_length: 32, resize: {height: 32, width: 32, crop: center}, store_as: jpeg}
  label: {type: class_label, from: folder, learn: true}
  name: string
