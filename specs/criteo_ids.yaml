# yaml-language-server: $schema=spec.schema.json
# Each feature is an id for an embedding table. hash_bucket hashes as TensorFlow would in a server.
name: click_ids
description: Click logs as recommender models read them, with an id for each of 39 embedding tables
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
  # A missing count is taken as -1, which lies below the others.
  I1: &count {dtype: int64, default: -1, buckets: {quantiles: 100}}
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
  # A category is read as text, and only its hash is stored.
  c1: {<<: &text {dtype: string, default: "", store: false}, from: C1}
  c2: {<<: *text, from: C2}
  c3: {<<: *text, from: C3}
  c4: {<<: *text, from: C4}
  c5: {<<: *text, from: C5}
  c6: {<<: *text, from: C6}
  c7: {<<: *text, from: C7}
  c8: {<<: *text, from: C8}
  c9: {<<: *text, from: C9}
  c10: {<<: *text, from: C10}
  c11: {<<: *text, from: C11}
  c12: {<<: *text, from: C12}
  c13: {<<: *text, from: C13}
  c14: {<<: *text, from: C14}
  c15: {<<: *text, from: C15}
  c16: {<<: *text, from: C16}
  c17: {<<: *text, from: C17}
  c18: {<<: *text, from: C18}
  c19: {<<: *text, from: C19}
  c20: {<<: *text, from: C20}
  c21: {<<: *text, from: C21}
  c22: {<<: *text, from: C22}
  c23: {<<: *text, from: C23}
  c24: {<<: *text, from: C24}
  c25: {<<: *text, from: C25}
  c26: {<<: *text, from: C26}
  C1: {dtype: int64, value: 'hash_bucket(c1, 100000)'}
  C2: {dtype: int64, value: 'hash_bucket(c2, 100000)'}
  C3: {dtype: int64, value: 'hash_bucket(c3, 100000)'}
  C4: {dtype: int64, value: 'hash_bucket(c4, 100000)'}
  C5: {dtype: int64, value: 'hash_bucket(c5, 100000)'}
  C6: {dtype: int64, value: 'hash_bucket(c6, 100000)'}
  C7: {dtype: int64, value: 'hash_bucket(c7, 100000)'}
  C8: {dtype: int64, value: 'hash_bucket(c8, 100000)'}
  C9: {dtype: int64, value: 'hash_bucket(c9, 100000)'}
  C10: {dtype: int64, value: 'hash_bucket(c10, 100000)'}
  C11: {dtype: int64, value: 'hash_bucket(c11, 100000)'}
  C12: {dtype: int64, value: 'hash_bucket(c12, 100000)'}
  C13: {dtype: int64, value: 'hash_bucket(c13, 100000)'}
  C14: {dtype: int64, value: 'hash_bucket(c14, 100000)'}
  C15: {dtype: int64, value: 'hash_bucket(c15, 100000)'}
  C16: {dtype: int64, value: 'hash_bucket(c16, 100000)'}
  C17: {dtype: int64, value: 'hash_bucket(c17, 100000)'}
  C18: {dtype: int64, value: 'hash_bucket(c18, 100000)'}
  C19: {dtype: int64, value: 'hash_bucket(c19, 100000)'}
  C20: {dtype: int64, value: 'hash_bucket(c20, 100000)'}
  C21: {dtype: int64, value: 'hash_bucket(c21, 100000)'}
  C22: {dtype: int64, value: 'hash_bucket(c22, 100000)'}
  C23: {dtype: int64, value: 'hash_bucket(c23, 100000)'}
  C24: {dtype: int64, value: 'hash_bucket(c24, 100000)'}
  C25: {dtype: int64, value: 'hash_bucket(c25, 100000)'}
  C26: {dtype: int64, value: 'hash_bucket(c26, 100000)'}
