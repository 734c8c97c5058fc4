# yaml-language-server: $schema=spec.schema.json
# Each question also sees the fields of the objects around it. The default covers files without is_impossible.
name: mill_questions
description: Questions in SQuAD's layout, a record a question
input:
  paths: ../examples/data/squad/train.json
  records: data/paragraphs/qas
features:
  id: string
  title: text # of the enclosing article
  context: text # of the enclosing paragraph
  question: text
  is_impossible: {dtype: bool, default: false}
  answers:
    sequence_rank: 1
    features:
      text: text
      answer_start: int32
