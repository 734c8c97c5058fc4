# yaml-language-server: $schema=spec.schema.json
name: captioned_shapes
description: WebDataset shards of images, captions, classes and metadata
input:
  format: webdataset
  paths: ../examples/data/captions/*.tar
features:
  key: {dtype: string, from: __key__}
  image: {type: image, from: jpg}
  caption: {type: text, from: txt}
  label: {type: class_label, from: cls, names: [disc, tile]}
  score: {dtype: float32, from: [json, score]}
