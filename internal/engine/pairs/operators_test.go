package pairs

const baseFeatures = `features:
  id: int64
  user: int64
  kind: string
  text: string
  ids: {dtype: int32, sequence_rank: 1}
`

// An operator is one step, with any others that give the records the base features again, so that any can follow any.
type operator struct {
	name, steps string
	// samples says that which records it takes depends on its place among the steps.
	samples bool
	// dealsAnew says that appends may give a record another split than a fresh build.
	dealsAnew bool
	// worksByAppend says that each append's records go through it on their own.
	worksByAppend bool
	// refuses has a part of the message for each event or later operator that it cannot go with.
	refuses map[string]string
}

var operators = []operator{
	{name: "features", steps: `
  - features: {text: {dtype: string, value: '"so " + text'}}`},
	{name: "learn", refuses: map[string]string{"partition": "learn", "stratify": "learn"}, steps: `
  - features: {class: {type: class_label, from: kind, learn: true, unknown: other}}
  - features: {kind: {dtype: string, value: 'class + "s"'}}
  - drop: [class]`},
	{name: "tokens", steps: `
  - features: {tokens: {type: tokens, value: text, tokenizer: TOKENIZER}}
  - features: {ids: {dtype: int32, sequence_rank: 1, value: 'tokens.slice(0, 3) + ids'}}
  - drop: [tokens]`},
	{name: "text_stats", steps: `
  - features: {stats: {type: text_stats, value: text}}
  - features: {ids: {dtype: int32, sequence_rank: 1, value: 'ids + [stats.words]'}}
  - drop: [stats]`},
	{name: "keep", steps: `
  - keep: {most: id % 5 != 0}`},
	{name: "partition", steps: `
  - partition: {by: user, weights: {train: 3, test: 1}}`},
	{name: "stratify", dealsAnew: true, steps: `
  - partition: {by: user, weights: {train: 3, test: 1}, stratify: kind}`},
	{name: "dedup", steps: `
  - dedup: {by: [user, text]}`},
	{name: "near", steps: `
  - dedup: {near: text, by: user}`},
	{name: "exclude", steps: `
  - exclude: {of: text, paths: quiz.jsonl, fields: question, ngram: 3}`},
	{name: "group", steps: `
  - group: {by: user, order_by: id, into: rows}
  - features:
      id: {dtype: int64, value: 'rows[0].id'}
      kind: {dtype: string, value: 'rows[0].kind'}
      text: {dtype: string, value: 'rows[size(rows) - 1].text'}
      ids: {dtype: int32, sequence_rank: 1, value: 'rows.map(r, r.id)'}
  - drop: [rows]`},
	{name: "explode", steps: `
  - explode: {of: ids, window: {size: 2, min_size: 1}}`},
	{name: "mix", samples: true, refuses: map[string]string{"append": "mix", "partition": "mix", "stratify": "mix"}, steps: `
  - mix: {by: kind, weights: equal, max_repeats: 2}`},
	{name: "pack", worksByAppend: true, refuses: map[string]string{"delete": "--sync"}, steps: `
  - drop: [id, user, kind, text]
  - pack: {length: 4}
  - drop: [ids_segment_ids, ids_positions]
  - features:
      id: {dtype: int64, value: 'sum(ids)'}
      user: {dtype: int64, value: 'ids[0]'}
      kind: {dtype: string, value: 'string(ids[0] % 2)'}
      text: {dtype: string, value: '"row " + string(sum(ids))'}`},
}
