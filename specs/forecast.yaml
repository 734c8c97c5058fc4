# yaml-language-server: $schema=spec.schema.json
# max_gap keeps windows from spanning missing readings. The split comes first, so no hour is in both.
name: load_forecast
description: Six hours of each meter's load and the two that follow, never across a gap or the start of the test period
input:
  paths: ../examples/data/meters/load.csv
  partition:
    rules:
      test: time >= timestamp("2026-03-02T00:00:00Z")
      train: "true"
features:
  meter: string
  time: {type: timestamp, unit: s}
  load: {dtype: float32, scale: z_score}
steps:
  - group: {by: meter, order_by: time, max_gap: 1h, into: hours, window: {size: 8, stride: 1}}
  - features:
      start: {type: timestamp, unit: s, value: "hours[0].time"}
      past: {dtype: float32, shape: [6], value: "hours.slice(0, 6).map(h, h.load)"}
      future: {dtype: float32, shape: [2], value: "hours.slice(6, 8).map(h, h.load)"}
  - drop: hours
output:
  supervised_keys: [past, future]
