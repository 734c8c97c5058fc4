# yaml-language-server: $schema=spec.schema.json
name: zipped_photos
description: A zip of photos by class, in any size, mode and format, as images that can be batched
input:
  paths: ../examples/data/photos/photos.zip
features:
  image:
    type: image
    from: content
    resize: {height: 32, width: 32, crop: center}
    channels: 3
    orientation: apply
    store_as: jpeg
    quality: 90
  label: {type: class_label, from: folder, names: [disc, tile]}
output:
  shuffle: true
  supervised_keys: [image, label]
