package operator

import (
	"slices"

	"github.com/recordmill/recordmill/internal/operators/accounts"
)

// Source returns the account of the source with a name.
func (t *Tally) Source(name string) *accounts.Source {
	if t.Sources == nil {
		t.Sources = map[string]*accounts.Source{}
	}
	if t.Sources[name] == nil {
		t.Sources[name] = new(accounts.Source)
	}
	return t.Sources[name]
}

// SourceOf returns the name of the source that a record came from, or "" if the spec has none or that is not known any more.
func (c *Context) SourceOf(r *Records, record int) string {
	if r.Columns[SourceNumber] == nil {
		return ""
	}
	return c.Task.Env.Spec.Input.Sources[r.Ints(SourceNumber)[record]].Name
}

// CountingSources returns the phases that count each source's records and tokens. They stand where those are last told apart.
func (s *Schema) CountingSources() []Phase {
	if !s.HasSources {
		return nil
	}
	tokenized := s.Stored().Tokenized()
	phase := Phase{Reads: []Column{SourceNumber}}
	for _, t := range tokenized {
		phase.Reads = append(phase.Reads, NewSet(t.Column, t.Filling).List()...)
	}
	phase.Start = func(c *Context) (Processor, error) {
		return ProcessorFunc(func(r *Records) error {
			numbers := r.Ints(SourceNumber)
			for start, end := 0, 0; start < r.Len && !c.IsRepeat(); start = end {
				for end < r.Len && numbers[end] == numbers[start] {
					end++
				}
				account := c.chain.Tally.Source(c.SourceOf(r, start))
				account.Records += int64(end - start)
				for _, t := range tokenized {
					account.Tokens += t.Count(r, start, end)
				}
			}
			return c.Emit(r)
		}), nil
	}
	return []Phase{phase}
}

// Tokenized is a feature of tokens, with any mask that is 0 for its filling.
type Tokenized struct {
	Field
	Filling Column
}

// Tokenized returns the schema's features of tokens.
func (s *Schema) Tokenized() (all []Tokenized) {
	for _, f := range s.Fields {
		if f.Node.Tokens == nil {
			continue
		}
		own, masks := Tokenized{Field: f}, s.MasksOf(f.Key)
		if i := slices.IndexFunc(masks, func(mask Field) bool { return mask.Node.MarksFilling }); i >= 0 {
			own.Filling = masks[i].Column
		}
		all = append(all, own)
	}
	return all
}

// Count returns the tokens of the records from start up to end, without their filling.
func (t Tokenized) Count(r *Records, start, end int) (count int64) {
	ids := r.Columns[t.Column]
	if t.Filling == NoColumn {
		return int64(ids.Start(end) - ids.Start(start))
	}
	mask := r.Columns[t.Filling]
	for _, v := range mask.Ints[mask.Start(start):mask.Start(end)] {
		count += min(v, 1)
	}
	return count
}

// CountUnknown returns how many of all the records' tokens are the unknown one.
func (t Tokenized) CountUnknown(r *Records) (count int64) {
	ids, unknown := r.Ints(t.Column), t.Node.Tokens.Unknown
	for i := 0; i < len(ids) && unknown >= 0; i++ {
		if ids[i] == unknown && (t.Filling == NoColumn || r.Ints(t.Filling)[i] != 0) {
			count++
		}
	}
	return count
}
