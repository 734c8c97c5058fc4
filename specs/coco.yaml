# yaml-language-server: $schema=spec.schema.json
# Labels go by the category's name, so gaps in the ids do not matter. One box of the sample overhangs, and needs clip.
name: shape_instances
description: Object detection in COCO's layout, a record an image
input:
  format: coco
  paths: ../examples/data/coco/instances.json
features:
  id: int64
  image: {type: image, from: file_name, root: ../examples/data/coco/images}
  objects:
    from: annotations
    sequence_rank: 1
    features:
      label: {type: class_label, from: category, names: [circle, square, triangle]}
      bbox: {type: bbox, layout: xywh, size: [width, height], clip: true}
      area: float32
      is_crowd: {dtype: bool, from: iscrowd}
