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
      kind: {type: class_label, from: category_id, names: {1: circle, 3: square, 7: triangle}}
  width: {dtype: float64, store: false}
  height: {dtype: float64, store: false}
  image/encoded: {type: file, from: file_name, root: ../examples/data/coco/images}
  image/filename: {dtype: string, from: file_name}
  image/source_id: {dtype: string, value: string(id)}
  id: {dtype: int64, store: false}
  image/format: {dtype: string, value: '"jpeg"'}
  image/width: {dtype: int64, from: width}
  image/height: {dtype: int64, from: height}
  image/object/bbox/xmin: {dtype: float32, sequence_rank: 1, value: 'objects.map(o, o.bbox[0] / width)'}
  image/object/bbox/ymin: {dtype: float32, sequence_rank: 1, value: 'objects.map(o, o.bbox[1] / height)'}
  image/object/bbox/xmax: {dtype: float32, sequence_rank: 1, value: 'objects.map(o, (o.bbox[0] + o.bbox[2]) / width)'}
  image/object/bbox/ymax: {dtype: float32, sequence_rank: 1, value: 'objects.map(o, (o.bbox[1] + o.bbox[3]) / height)'}
  image/object/class/label: {dtype: int64, sequence_rank: 1, value: 'objects.map(o, o.category_id)'}
  image/object/class/text: {dtype: string, sequence_rank: 1, value: 'objects.map(o, o.kind)'}
