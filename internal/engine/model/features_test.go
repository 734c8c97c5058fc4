package model

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// compute adds or replaces a number. Some records may be bad, since it does not fit.
func (p *plan) compute() bool {
	a, b := p.number(), p.number()
	name := oneOf(p, append(topLevel(p.keys(0, "int64")), p.newName("n"), p.newName("n"))...)
	if name == p.packed {
		return false // the manual does not say what becomes of its masks
	}
	source := fmt.Sprintf("(%s + 3 * %s) %% 11", a.source, b.source)
	mayBeBad := !p.mayNotReject && p.IntN(3) > 0
	if mayBeBad {
		source = fmt.Sprintf("60 / (%s)", source)
	}
	p.set(field{name: name, kind: "int64"})
	settings := object{name: object{"dtype": "int64", "value": source}}
	return p.add(step{kind: "features", settings: settings, each: func(r record) ([]record, bool) {
		value := (a.of(r) + 3*b.of(r)) % 11
		if mayBeBad && value == 0 {
			return nil, true
		}
		if mayBeBad {
			value = 60 / value
		}
		return []record{r.with(name, value)}, false
	}})
}

// lift makes a sequence of one feature in a sequence of groups, and may cut it.
func (p *plan) lift() bool {
	groups := topLevel(p.keys(1, "group"))
	if groups == nil {
		return false
	}
	group := p.field(oneOf(p, groups...))
	inner := oneOf(p, group.fields...)
	if inner.rank > 0 || inner.kind != "int64" && inner.kind != "string" {
		return false
	}
	name, most := p.newName("list"), oneOf(p, 2, 1000)
	p.set(field{name: name, kind: inner.kind, rank: 1})
	source := fmt.Sprintf("%s.map(e, e.%s)", group.name, inner.name)
	settings := object{name: object{"dtype": inner.kind, "sequence_rank": 1, "max_length": most, "value": source}}
	return p.add(step{kind: "features", settings: settings, each: func(r record) ([]record, bool) {
		list := []any{}
		for _, row := range r.get(group.name).([]any) {
			list = append(list, row.(object)[inner.name])
		}
		return []record{r.with(name, list[:min(most, len(list))])}, false
	}})
}

// elements returns those of a list, or else the value alone.
func elements(value any) []any {
	if list, ok := value.([]any); ok {
		return list
	}
	return []any{value}
}

// A vocabulary has the keys of a learned label.
type vocabulary struct {
	most, least int
	unknown     string
}

func (v vocabulary) classes(records []record, key string) (classes []string) {
	counts := map[string]int{}
	for _, r := range records {
		for _, value := range elements(r.get(key)) {
			counts[value.(string)]++
		}
	}
	maps.DeleteFunc(counts, func(name string, count int) bool { return count < v.least || strings.TrimSpace(name) == "" })
	classes = slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
	return classes[:min(v.most, len(classes))]
}

// label returns a value with the unknown class for any that is not among the classes.
func (v vocabulary) label(classes []string, value any) (_ any, isGood bool) {
	labels := slices.Clone(elements(value))
	for i, name := range labels {
		if !slices.Contains(classes, name.(string)) {
			labels[i] = v.unknown
		}
	}
	isGood = !slices.Contains(labels, "")
	if _, isList := value.([]any); isList {
		return labels, isGood
	}
	return labels[0], isGood
}

// learn adds a label, and may add another that takes its classes.
func (p *plan) learn() bool {
	lists := p.keys(1, "string")
	sources := p.some(append(p.keys(0, "string"), lists...))
	if len(sources) == 0 {
		return false
	}
	v := vocabulary{most: oneOf(p, 3, 100), least: oneOf(p, 1, 3)}
	names := []string{p.newName("label"), p.newName("alike")}
	own := []object{{"learn": object{"max_classes": v.most, "min_count": v.least}}, {"names_from": names[0]}}
	if p.hasDedup || !p.sometimes() {
		v.unknown = "other"
		own[0]["unknown"] = v.unknown
	}
	settings := object{}
	for i, source := range sources {
		f := field{name: names[i], kind: "label"}
		if slices.Contains(lists, source) {
			f.rank = 1
		}
		maps.Copy(own[i], object{"type": "class_label", "sequence_rank": f.rank, "value": dotted(source)})
		settings[f.name] = own[i]
		p.set(f)
	}
	p.hasLearned = true
	p.endLookAhead()
	return p.add(step{kind: "features", settings: settings, apply: func(s *state, in []record) (out []record) {
		if s.builds == 0 {
			s.learned = v.classes(inTrain(in), sources[0])
		}
		classes := s.learned.([]string)
		s.isVoid = s.isVoid || len(classes) == 0
		if v.unknown != "" {
			classes = append([]string{v.unknown}, classes...)
		}
		s.classes[names[0]] = classes
		s.classes[names[1]] = classes
		for _, r := range in {
			isGood := true
			for i, source := range sources {
				value, ok := v.label(classes, r.get(source))
				r = r.with(names[i], value)
				isGood = isGood && ok
			}
			if isGood {
				out = append(out, r)
			} else {
				s.reject(r)
			}
		}
		return out
	}})
}

func (p *plan) scale() bool {
	n, name := p.number(), p.newName("x")
	p.set(field{name: name, kind: "float32"})
	p.hasLearned = true
	p.endLookAhead()
	settings := object{name: object{"dtype": "float32", "scale": "min_max", "value": "double(" + n.source + ")"}}
	return p.add(step{kind: "features", settings: settings, apply: func(s *state, in []record) (out []record) {
		if s.builds == 0 {
			var values []int
			for _, r := range inTrain(in) {
				values = append(values, n.of(r))
			}
			slices.Sort(values)
			s.learned = slices.Compact(values)
		}
		values := s.learned.([]int)
		if len(values) < 2 {
			s.isVoid = true
			return nil
		}
		low, high := values[0], values[len(values)-1]
		for _, r := range in {
			out = append(out, r.with(name, float32(float64(n.of(r)-low)/float64(high-low))))
		}
		return out
	}})
}

func (p *plan) drop() bool {
	var names []string
	for _, f := range p.fields {
		if p.sometimes() {
			names = append(names, f.name)
		}
	}
	return names != nil && len(p.fields)-len(names) > 1 && p.dropThese(names)
}

func (p *plan) dropThese(names []string) bool {
	all := p.withMasks(names)
	p.remove(names...)
	return p.add(step{kind: "drop", settings: names, each: func(r record) ([]record, bool) {
		r.values = without(r.values, all...)
		return []record{r}, false
	}})
}

func without(values object, names ...string) object {
	values = maps.Clone(values)
	for _, name := range names {
		delete(values, name)
	}
	return values
}

func (p *plan) keep() bool {
	source, drops := p.condition()
	source = "!(" + source + ")"
	if p.keys(0, "optional") != nil && p.sometimes() {
		source = unstored + " != null"
		drops = func(r record) bool { return r.get(unstored) == nil }
	}
	return p.add(step{kind: "keep", settings: object{p.newName("rule"): source}, each: func(r record) ([]record, bool) {
		if drops(r) {
			return nil, false
		}
		return []record{r}, false
	}})
}
