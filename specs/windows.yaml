# yaml-language-server: $schema=spec.schema.json
name: temperature_windows
description: Overlapping windows of each station's readings
input:
  paths: ../examples/data/weather/readings.csv
group: {by: station, order_by: time, into: readings, window: {size: 8, stride: 4}}
features:
  station: string
  time: {type: timestamp, unit: s}
  temperature: {dtype: float32, fill: mean, scale: z_score}
