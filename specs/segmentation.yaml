# yaml-language-server: $schema=spec.schema.json
name: segmented_shapes
description: Images beside their masks, cropped to one size
input:
  format: masks # pairs images/ with masks/
  paths: ../examples/data/segmentation
features:
  image: {type: image, from: content, resize: {height: 32, width: 32, crop: center}, channels: 3}
  mask: {type: mask, like: image}
  name: string
