# yaml-language-server: $schema=spec.schema.json
# The test file has no label, so its split lists its own columns, and the label defaults to -1. Equal rows share a split.
name: click_logs
description: Click logs in Criteo's layout
input:
  format: tsv
  quote: none
  columns: [label, I1, I2, I3, I4, I5, I6, I7, I8, I9, I10, I11, I12, I13,
    C1, C2, C3, C4, C5, C6, C7, C8, C9, C10, C11, C12, C13, C14, C15, C16, C17, C18, C19, C20, C21, C22, C23, C24, C25, C26]
  splits:
    train: ../examples/data/criteo/train.tsv.gz
    test:
      paths: ../examples/data/criteo/test.tsv.gz
      columns: [I1, I2, I3, I4, I5, I6, I7, I8, I9, I10, I11, I12, I13,
        C1, C2, C3, C4, C5, C6, C7, C8, C9, C10, C11, C12, C13, C14, C15, C16, C17, C18, C19, C20, C21, C22, C23, C24, C25, C26]
  partition: # divides train by a hash of the whole record
    weights: {train: 9, validation: 1}
features:
  label: {type: class_label, num_classes: 2, default: -1} # -1 is unlabelled
  I1: &count {dtype: int64, optional: true}
  I2: *count
  I3: *count
  I4: *count
  I5: *count
  I6: *count
  I7: *count
  I8: *count
  I9: *count
  I10: *count
  I11: *count
  I12: *count
  I13: *count
  C1: &category {dtype: string, default: ""}
  C2: *category
  C3: *category
  C4: *category
  C5: *category
  C6: *category
  C7: *category
  C8: *category
  C9: *category
  C10: *category
  C11: *category
  C12: *category
  C13: *category
  C14: *category
  C15: *category
  C16: *category
  C17: *category
  C18: *category
  C19: *category
  C20: *category
  C21: *category
  C22: *category
  C23: *category
  C24: *category
  C25: *category
  C26: *category
