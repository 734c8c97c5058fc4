# yaml-language-server: $schema=spec.schema.json
name: yolo_shapes
description: Images and labels in YOLO's folders
input:
  format: yolo
  splits:
    train: ../examples/data/yolo/images/train
    validation: ../examples/data/yolo/images/val
features:
  image: {type: image, from: content}
  objects:
    sequence_rank: 1
    features:
      label: {type: class_label, from: class, names_file: ../examples/data/yolo/data.yaml}
      bbox: {type: bbox, layout: cxcywh, clip: true}
