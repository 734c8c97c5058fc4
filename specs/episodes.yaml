# yaml-language-server: $schema=spec.schema.json
name: reaching_episodes
description: A robot's steps, as episodes in the RLDS layout
input:
  paths: ../examples/data/robot/steps.jsonl
group: {by: episode, order_by: step, into: steps, rlds: true}
features:
  episode: int64
  step: {dtype: int64, store: false}
  observation: {dtype: float32, shape: [3], from: joints}
  action: {dtype: float32, shape: [2]}
  reward: float32
  is_first: {dtype: bool, value: step == 0}
  is_last: {dtype: bool, from: done}
  is_terminal: {dtype: bool, value: is_last && reward > 0}
