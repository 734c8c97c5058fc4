# yaml-language-server: $schema=spec.schema.json
# A user's last play goes to test, and the one before to validation. The classes are learned after that, so from train alone.
name: next_item
description: What each user played next, with the last play held out for test and the one before it for validation
input:
  paths: ../examples/data/plays/plays.csv
features: {user: int64, time: int64, item: string}
steps:
  - group: {by: user, order_by: time, into: events}
  - explode: {of: events, window: {size: 5, min_size: 2, stride: 1, prefixes: true}, index: at, count: windows}
  - partition:
      rules: {test: at == windows - 1, validation: at == windows - 2, train: "true"}
  - features:
      history:
        type: class_label
        sequence_rank: 1
        learn: true
        unknown: other
        value: events.slice(0, size(events) - 1).map(e, e.item)
      label: {type: class_label, names_from: history, value: "events[size(events) - 1].item"}
  - drop: [events, at, windows]
