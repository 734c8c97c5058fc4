# yaml-language-server: $schema=spec.schema.json
name: shape_catalog
description: A table of ids and tags beside a folder of images
input:
  paths: ../examples/data/catalog/labels.csv
  partition: {from: fold}
features:
  image_id: int64
  fold: {dtype: string, store: false}
  image:
    type: image
    value: '"photos/" + string(image_id) + ".png"'
  tags:
    type: class_label
    names: [circle, square, triangle, plain, small]
    sequence_rank: 1
    separator: " "
    max_length: 3
    pad: -1
