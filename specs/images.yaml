# yaml-language-server: $schema=spec.schema.json
# Files are read in name order, which groups them by class, so the spec shuffles. Leave shape out if sizes differ.
name: shape_images
description: Images in a folder for each class
input:
  format: files # a record a file, with the fields path, name, folder and content
  splits:
    train: ../examples/data/images/train/*/*
    test: ../examples/data/images/test/*/*
output:
  shuffle: true # the files come sorted by class
features:
  image: {type: image, from: content, shape: [32, 32, 3]}
  label: {type: class_label, from: folder, names: [circle, square, triangle]}
  file_name: {type: text, from: name}
