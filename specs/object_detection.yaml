# yaml-language-server: $schema=spec.schema.json
name: shapes_for_detection_api
description: COCO annotations under the keys of TensorFlow's Object Detection API
input:
  format: coco
  paths: ../examples/data/coco/instances.json
features:
  objects:
    from: annotations
    store: false
    sequence_rank: 1
    features:
      bbox: {dtype: float64, shape: [4]} # x, y, width and height in pixels
      category_id: int64
      iscrowd: {dtype: int64, default: 0}
      area: float64
      segmentation: {type: json, default: []}
      kind: {type: class_label, from: category_id, names: {1: circle, 3: square, 7: triangle}}
  width: {dtype: float64, store: false}
  height: {dtype: float64, store: false}
  image/encoded: {type: image, from: file_name, root: ../examples/data/coco/images, orientation: ignore}
  image/filename: {dtype: string, from: file_name}
  image/source_id: {dtype: string, value: string(id)}
  id: {dtype: int64, store: false}
  image/format: {dtype: string, value: '"jpeg"'}
  image/width: {dtype: int64, value: 'width(features["image/encoded"])'}
  image/height: {dtype: int64, value: 'height(features["image/encoded"])'}
  # COCO's boxes may reach a little outside the image, which the API does not take.
  image/object/bbox/xmin: {dtype: float32, sequence_rank: 1, value: 'objects.map(o, o.bbox[0] / width).map(v, math.least(math.greatest(v, 0.0), 1.0))'}
  image/object/bbox/ymin: {dtype: float32, sequence_rank: 1, value: 'objects.map(o, o.bbox[1] / height).map(v, math.least(math.greatest(v, 0.0), 1.0))'}
  image/object/bbox/xmax: {dtype: float32, sequence_rank: 1, value: 'objects.map(o, (o.bbox[0] + o.bbox[2]) / width).map(v, math.least(math.greatest(v, 0.0), 1.0))'}
  image/object/bbox/ymax: {dtype: float32, sequence_rank: 1, value: 'objects.map(o, (o.bbox[1] + o.bbox[3]) / height).map(v, math.least(math.greatest(v, 0.0), 1.0))'}
  image/object/is_crowd: {dtype: int64, sequence_rank: 1, value: 'objects.map(o, o.iscrowd)'}
  image/object/area: {dtype: float32, sequence_rank: 1, value: 'objects.map(o, o.area)'}
  image/object/mask: {type: mask, sequence_rank: 1, value: 'objects.map(o, o.segmentation)'}
  image/object/class/label: {dtype: int64, sequence_rank: 1, value: 'objects.map(o, o.category_id)'}
  image/object/class/text: {dtype: string, sequence_rank: 1, value: 'objects.map(o, o.kind)'}
