# yaml-language-server: $schema=spec.schema.json
name: stroke_counts
description: A .npz file in MNIST's layout, whose arrays make two splits
input:
  splits:
    train: {paths: ../examples/data/strokes/strokes.npz, fields: {image: x_train, label: y_train}}
    test: {paths: ../examples/data/strokes/strokes.npz, fields: {image: x_test, label: y_test}}
features:
  image: {type: image, shape: [28, 28, 1]}
  label: {type: class_label, num_classes: 10}
output:
  supervised_keys: [image, label]
