package model

import (
	"encoding/json"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
)

const train = "train"

// An object holds ints, float32s, strings, bools, lists and objects by name. A label is its class's name.
type object = map[string]any

// A record's values are never changed in place.
type record struct {
	values object
	split  string
	// isHeldOut says that the split has files of its own, or was chosen by a rule.
	isHeldOut bool
	// keys are those of the groups that it comes from.
	keys []*groupKey
}

// A groupKey is forgotten if one of its records is rejected and none is stored.
type groupKey struct {
	seen                 map[string]bool
	text                 string
	isRejected, isStored bool
}

func noteStored(records []record) {
	for _, r := range records {
		for _, key := range r.keys {
			key.isStored = true
		}
	}
}

func (s *state) reject(r record) {
	s.rejected++
	for _, key := range r.keys {
		key.isRejected = true
	}
}

func (r record) with(name string, value any) record {
	r.values = maps.Clone(r.values)
	r.values[name] = value
	return r
}

// get returns the value at a key such as "rows/time", or nil.
func (r record) get(key string) any {
	var value any = r.values
	for name := range strings.SplitSeq(key, "/") {
		value = value.(object)[name]
	}
	return value
}

func (r record) pick(keys []string) (values []any) {
	for _, key := range keys {
		values = append(values, r.get(key))
	}
	return values
}

// stored returns the record as a dataset holds it.
func (r record) stored() string {
	values := maps.Clone(r.values)
	delete(values, unstored)
	return text(values)
}

func text(value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(data)
}

// A step is one entry of a spec's list, with its model.
type step struct {
	kind     string
	settings any
	apply    func(s *state, in []record) []record
	// each replaces apply in a step that takes one record at a time. It returns what is left of that, and whether it is bad.
	each func(r record) (left []record, isBad bool)
	// isOpaque says that each knows only the records that have reached the step.
	isOpaque bool
}

// An account counts the records of one step.
type account struct{ in, out, rejected, dropped int64 }

// A state is what one step has counted, and what it remembers for later appends.
type state struct {
	*run
	account
	later []step
	seen  map[string]bool
	// learned is whatever the step has learned in the first build.
	learned any
}

// A run is the model of one dataset, through all its appends.
type run struct {
	states  []*state
	records []record
	keys    []*groupKey
	// classes holds those of each label.
	classes map[string][]string
	// order stands for that of groups, which the manual leaves open.
	order func(groups [][]record)
	// isVoid says that the case is of no use: nothing is left to learn from, or the manual does not say what happens.
	isVoid bool
	// refusal is a text in the message of the append that must be refused, and builds counts those before it.
	refusal string
	builds  int
}

// simulate runs some steps on the input of each build.
func simulate(steps []step, builds [][]record, order func([][]record)) *run {
	r := &run{order: order, classes: map[string][]string{}}
	for i := range steps {
		r.states = append(r.states, &state{run: r, later: steps[i+1:], seen: map[string]bool{}})
	}
	for _, records := range builds {
		var before []account
		for _, s := range r.states {
			before = append(before, s.account)
		}
		for i, s := range r.states {
			records = s.take(steps[i], records)
		}
		if r.refusal != "" {
			for i, s := range r.states {
				s.account = before[i]
			}
			break
		}
		noteStored(records)
		for _, key := range r.keys {
			key.seen[key.text] = key.isStored || !key.isRejected
		}
		r.records = append(r.records, records...)
		r.builds++
	}
	return r
}

func (s *state) take(step step, in []record) (out []record) {
	if step.each == nil {
		out = step.apply(s, in)
	}
	for i := 0; i < len(in) && step.each != nil; i++ {
		left, isBad := step.each(in[i])
		out = append(out, left...)
		if isBad {
			s.reject(in[i])
		} else if len(left) == 0 {
			s.dropped++
		}
	}
	s.in += int64(len(in))
	s.out += int64(len(out))
	if s.builds == 0 && len(inTrain(out)) == 0 || len(out) > 2000 {
		s.isVoid = true
	}
	return out
}

func inTrain(records []record) []record {
	return slices.DeleteFunc(slices.Clone(records), func(r record) bool { return r.split != train })
}

// bySplit returns the stored records.
func (r *run) bySplit() map[string][]string {
	all := map[string][]string{}
	for _, record := range r.records {
		all[record.split] = append(all[record.split], record.stored())
	}
	return all
}

func sorted(bySplit map[string][]string) map[string][]string {
	for _, records := range bySplit {
		slices.Sort(records)
	}
	return bySplit
}

// dependsOnOrder reports whether other orders of the groups give other records or counts.
func (r *run) dependsOnOrder(steps []step, builds [][]record) bool {
	random := rand.New(rand.NewPCG(1, 1))
	shuffle := func(groups [][]record) {
		random.Shuffle(len(groups), func(i, j int) { groups[i], groups[j] = groups[j], groups[i] })
	}
	want := text(sorted(r.bySplit()))
	for _, order := range []func([][]record){slices.Reverse[[][]record], shuffle, shuffle} {
		other := simulate(steps, builds, order)
		hasSameCounts := slices.EqualFunc(r.states, other.states, func(a, b *state) bool { return a.account == b.account })
		if !hasSameCounts || text(sorted(other.bySplit())) != want {
			return true
		}
	}
	return false
}

// A window has the keys of that name. A least of 0 stands for no min_size.
type window struct {
	size, stride, least int
	hasPrefixes         bool
}

// cut returns where each window of a sequence starts and ends.
func (w window) cut(length int) (spans [][2]int) {
	for end := w.least; w.hasPrefixes && end < w.size && end <= length; end++ {
		spans = append(spans, [2]int{0, end})
	}
	start, covered := 0, 0
	for ; start+w.size <= length; start += w.stride {
		covered = start + w.size
		spans = append(spans, [2]int{start, covered})
	}
	if !w.hasPrefixes && w.least > 0 && length-start >= w.least && length > covered {
		spans = append(spans, [2]int{start, length})
	}
	return spans
}
