# yaml-language-server: $schema=spec.schema.json
# To have a scheduler name the day, write dt=${DAY} in the path, and give --append --var DAY=2026-01-31.
name: orders
description: A nightly export in BigQuery's JSON
input:
  format: jsonl
  paths: ../examples/data/warehouse/dt=*/*.json
features:
  order_id: int64 # a string in the export
  day: {type: timestamp, unit: days, from: dt} # from the folder's name
  created_at: {type: timestamp, unit: ms}
  total_cents: int64
  coupon: {dtype: string, optional: true}
  receipt_hash: {dtype: bytes, parse: base64}
  items:
    sequence_rank: 1
    default: []
    features:
      sku: string
      quantity: int32
