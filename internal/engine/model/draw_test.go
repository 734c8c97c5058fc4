package model

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// unstored names the one feature that is optional, and that steps see though it is not stored.
const unstored = "ref"

// A field is a feature as a step sees it. Its kind is a dtype, "label" or "group".
type field struct {
	name, kind string
	rank       int
	fields     []field
	// masks names the features that go wherever this one does.
	masks []string
}

// A plan is a list of steps as far as it has been drawn.
type plan struct {
	*rand.Rand
	steps  []step
	fields []field
	// appends says that there is more than one build.
	appends bool
	// observe builds the steps so far, and returns each split's records.
	observe func([]step) []record

	// These say what may still follow.
	isEnded, hasLearned, hasDedup, hasWindows, mayNotReject bool
	// isUnordered says that the order of the records is open, and isLoose that even which share a packed row is.
	isUnordered, isLoose bool
	// packed names the sequence of the last pack.
	packed string
	// checks judge what was observed.
	checks []func() error
}

func newPlan(random *rand.Rand) plan {
	p := plan{Rand: random}
	for _, name := range []string{"id", "user", "home", "time"} {
		p.fields = append(p.fields, field{name: name, kind: "int64"})
	}
	p.fields = append(p.fields,
		field{name: "item", kind: "string"},
		field{name: "fold", kind: "string"},
		field{name: "seq", kind: "int64", rank: 1},
		field{name: "tags", kind: "string", rank: 1},
		field{name: unstored, kind: "optional"})
	return p
}

const inputFeatures = `features:
  id: int64
  user: int64
  home: int64
  time: int64
  item: string
  fold: string
  seq: {dtype: int64, sequence_rank: 1}
  tags: {dtype: string, sequence_rank: 1}
  ref: {dtype: int64, optional: true, store: false}
`

// drawValues returns a record's. Most keys come more than once, and some are blank or missing.
func drawValues(random *rand.Rand, id, user int) object {
	word := func() string { return string(rune('a' + random.IntN(1+random.IntN(12)))) }
	seq, tags := []any{}, []any{}
	for range random.IntN(6) {
		seq = append(seq, random.IntN(20))
		tags = append(tags, word())
	}
	values := object{"id": id, "user": user, "home": user % 3, "time": random.IntN(40), "item": word(), "fold": train, "seq": seq, "tags": tags}
	switch random.IntN(30) {
	case 0:
		values["home"] = 9
	case 1:
		values["tags"] = append(tags, word())
	case 2, 3:
		values["item"] = ""
	case 4:
		values["item"] = " "
	case 5, 6, 7, 8, 9:
		values["fold"] = "dev"
	}
	if random.IntN(3) > 0 {
		values[unstored] = random.IntN(40)
	}
	return values
}

func oneOf[T any](p *plan, choices ...T) T { return choices[p.IntN(len(choices))] }

func (p *plan) sometimes() bool { return p.IntN(3) == 0 }

// newName returns one that no other step uses.
func (p *plan) newName(prefix string) string { return fmt.Sprint(prefix, len(p.steps)+1) }

// keys returns those of the features of some rank and kinds that are in no sequence of groups.
func (p *plan) keys(rank int, kinds ...string) (keys []string) {
	var walk func(prefix string, fields []field)
	walk = func(prefix string, fields []field) {
		for _, f := range fields {
			if f.rank == rank && slices.Contains(kinds, f.kind) {
				keys = append(keys, prefix+f.name)
			}
			if f.rank == 0 {
				walk(prefix+f.name+"/", f.fields)
			}
		}
	}
	walk("", p.fields)
	return keys
}

func topLevel(keys []string) []string {
	return slices.DeleteFunc(keys, func(key string) bool { return strings.Contains(key, "/") })
}

// some returns one or two of the keys, or nil if there are none.
func (p *plan) some(keys []string) []string {
	p.Shuffle(len(keys), func(i, j int) { keys[i], keys[j] = keys[j], keys[i] })
	return keys[:min(len(keys), oneOf(p, 1, 1, 2))]
}

func (p *plan) field(name string) field {
	return p.fields[slices.IndexFunc(p.fields, func(f field) bool { return f.name == name })]
}

func (p *plan) withMasks(names []string) []string {
	all := slices.Clone(names)
	for _, name := range names {
		all = append(all, p.field(name).masks...)
	}
	return all
}

func (p *plan) remove(names ...string) {
	p.fields = slices.DeleteFunc(slices.Clone(p.fields), func(f field) bool { return slices.Contains(names, f.name) })
}

// set adds or replaces a feature.
func (p *plan) set(f field) {
	p.remove(f.name)
	p.fields = append(p.fields, f)
}

func (p *plan) add(s step) bool {
	p.steps = append(slices.Clip(p.steps), s)
	return true
}

// endLookAhead is for a step past which the manual does not say how an earlier dedup finds the records that will be bad.
func (p *plan) endLookAhead() { p.mayNotReject = p.mayNotReject || p.hasDedup }

// A number is an expression with its model. It is never negative.
type number struct {
	source string
	of     func(record) int
}

func (p *plan) number() number {
	var choices []number
	for _, key := range p.keys(0, "int64") {
		choices = append(choices, number{dotted(key), func(r record) int { return r.get(key).(int) }})
	}
	for _, key := range p.keys(1, "int64", "string", "group") {
		choices = append(choices, number{"size(" + dotted(key) + ")", func(r record) int { return len(r.get(key).([]any)) }})
	}
	for _, key := range p.keys(0, "string", "label") {
		choices = append(choices, number{"(" + dotted(key) + ` == "a" ? 1 : 2)`, func(r record) int {
			if r.get(key) == "a" {
				return 1
			}
			return 2
		}})
	}
	if choices == nil {
		return number{"1", func(record) int { return 1 }}
	}
	return oneOf(p, choices...)
}

func dotted(key string) string { return strings.ReplaceAll(key, "/", ".") }

// condition returns one that holds for about one record in several.
func (p *plan) condition() (source string, holds func(record) bool) {
	n, modulus := p.number(), 3+p.IntN(4)
	return fmt.Sprintf("%s %% %d == 1", n.source, modulus), func(r record) bool { return n.of(r)%modulus == 1 }
}

func (p *plan) window() (window, object) {
	w := window{size: 2 + p.IntN(3), stride: 1 + p.IntN(4)}
	p.hasWindows = true
	settings := object{"size": w.size, "stride": w.stride}
	if p.IntN(2) == 0 {
		w.least = 1 + p.IntN(w.size-1)
		w.hasPrefixes = p.IntN(2) == 0
		settings["min_size"] = w.least
		settings["prefixes"] = w.hasPrefixes
	}
	return w, settings
}

// drawers add a step to a plan, or report that none of their kind fits there. Some stand twice, to be drawn more often.
var drawers = []func(*plan) bool{
	(*plan).compute, (*plan).compute, (*plan).lift, (*plan).learn, (*plan).scale, (*plan).drop, (*plan).keep,
	(*plan).byRules, (*plan).byFeature, (*plan).byWeights, (*plan).stratify, (*plan).byRecord,
	(*plan).dedup, (*plan).dedup, (*plan).dedup,
	(*plan).group, (*plan).group, (*plan).group,
	(*plan).explode, (*plan).explode, (*plan).explode, (*plan).pack,
}

const mostSteps = 6

// grow draws steps for which the manual says what the result is, and returns the model's run of them.
func (p *plan) grow(builds [][]record) *run {
	asMade := func([][]record) {}
	model := simulate(nil, builds, asMade)
	want := max(1+p.IntN(mostSteps), 1+p.IntN(mostSteps))
	for tries := 0; len(p.steps) < want && !p.isEnded && model.refusal == "" && tries < 50; tries++ {
		next := *p
		if !oneOf(p, drawers...)(&next) || len(next.steps) > mostSteps {
			continue
		}
		r := simulate(next.steps, builds, asMade)
		if r.isVoid || (next.isUnordered || next.packed != "") && !next.isLoose && r.dependsOnOrder(next.steps, builds) {
			continue
		}
		*p, model = next, r
	}
	return model
}
