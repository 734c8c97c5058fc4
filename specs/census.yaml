# yaml-language-server: $schema=spec.schema.json
name: census_income
description: A census table, with vocabularies and scaled numbers
input:
  paths: ../examples/data/census/adult.data
  format: csv
  columns: [age, workclass, education, hours, income]
  skip_initial_space: true
  null_values: ["?"]
  partition: {weights: {train: 4, test: 1}, stratify: income}
features:
  age: {dtype: float32, fill: mean, scale: z_score}
  hours: {dtype: float32, scale: min_max}
  workclass: {type: class_label, learn: true, default: unknown, unknown: unknown}
  education: {type: class_label, learn: {min_count: 2}, unknown: other}
  income: {type: class_label, names: ["<=50K", ">50K"]}
