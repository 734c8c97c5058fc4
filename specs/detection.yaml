# yaml-language-server: $schema=spec.schema.json
# An image's path is relative to the JSONL file. A box is [ymin, xmin, ymax, xmax], each from 0 to 1.
name: shape_scenes
description: Images with labelled boxes
input:
  paths: ../examples/data/detection/scenes.jsonl
features:
  image: image # a path, relative to the JSONL file
  objects:
    sequence_rank: 1
    features:
      label: {type: class_label, names: [circle, square, triangle]}
      box: bbox # [ymin, xmin, ymax, xmax], each from 0 to 1
