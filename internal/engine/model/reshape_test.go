package model

import (
	"maps"
	"slices"
)

// A grouping has the keys of a group step. Those that are not set are zero.
type grouping struct {
	by, once             []string
	orderBy, into        string
	first, last          string
	gap, most            int
	window               window
	cutsStart, isPerPart bool
}

func (p *plan) group() bool {
	scalars := topLevel(p.keys(0, "int64", "string", "label"))
	g := grouping{by: p.some(slices.Clone(scalars)), into: p.newName("rows")}
	if slices.Contains(scalars, "user") && p.IntN(3) > 0 {
		g.by = []string{"user"}
	}
	if len(g.by) == 0 || len(p.fields) < len(g.by)+3 || p.packed != "" {
		return false
	}
	if p.sometimes() && !p.byHash(g.by, false) {
		return false
	}
	p.endLookAhead()
	settings := object{"by": g.by, "into": g.into}
	isKey := func(key string) bool { return slices.Contains(g.by, key) }
	if slices.Contains(scalars, "home") && !isKey("home") && !p.mayNotReject && p.IntN(2) == 0 {
		g.once = []string{"home"}
		settings["once"] = g.once
	}
	isOutside := func(key string) bool { return isKey(key) || slices.Contains(g.once, key) }
	if orders := slices.DeleteFunc(p.keys(0, "int64"), isOutside); len(orders) > 0 && p.IntN(4) > 0 {
		g.orderBy = oneOf(p, orders...)
		settings["order_by"] = g.orderBy
	}
	if g.orderBy != "" && p.sometimes() {
		g.gap = 1 + p.IntN(8)
		settings["max_gap"] = g.gap
	}
	switch p.IntN(3) {
	case 0:
		g.window, settings["window"] = p.window()
	case 1:
		g.most = 1 + p.IntN(5)
		g.cutsStart = p.IntN(2) == 0
		settings["max_length"] = g.most
		settings["truncate"] = map[bool]string{true: "start", false: "end"}[g.cutsStart]
	}
	if g.isPerPart = p.appends && p.IntN(4) > 0; g.isPerPart {
		settings["within"] = "append"
	}
	rows := field{name: g.into, kind: "group", rank: 1}
	p.remove(unstored)
	for _, f := range p.fields {
		if !isOutside(f.name) {
			rows.fields = append(rows.fields, f)
			p.remove(f.name)
		}
	}
	if p.sometimes() {
		g.first, g.last = p.newName("first"), p.newName("last")
		settings["first"] = g.first
		settings["last"] = g.last
		rows.fields = append(rows.fields, field{name: g.first, kind: "bool"}, field{name: g.last, kind: "bool"})
	}
	p.set(rows)
	p.isUnordered = true
	return p.add(step{kind: "group", settings: settings, apply: g.apply})
}

func (g grouping) apply(s *state, in []record) []record {
	var keys [][2]string
	rows := map[[2]string][]record{}
	for _, r := range in {
		key := [2]string{r.split, text(r.pick(g.by))}
		if rows[key] == nil {
			keys = append(keys, key)
		}
		rows[key] = append(rows[key], r)
	}
	var groups [][]record
	own := map[string]*groupKey{}
	for _, key := range keys {
		if s.seen[key[1]] && !g.isPerPart {
			s.refusal = "within"
		}
		if own[key[1]] == nil {
			own[key[1]] = &groupKey{seen: s.seen, text: key[1]}
			s.keys = append(s.keys, own[key[1]])
		}
		var made []record
		for _, session := range g.sessions(rows[key]) {
			made = append(made, g.records(s, session, own[key[1]])...)
		}
		groups = append(groups, made)
	}
	s.order(groups)
	return slices.Concat(groups...)
}

// sessions orders a key's rows, and cuts them at the gaps.
func (g grouping) sessions(rows []record) (sessions [][]record) {
	distance := func(a, b record) int { return a.get(g.orderBy).(int) - b.get(g.orderBy).(int) }
	if g.orderBy != "" {
		slices.SortStableFunc(rows, distance)
	}
	start := 0
	for i := 1; i < len(rows); i++ {
		if g.gap > 0 && distance(rows[i], rows[i-1]) > g.gap {
			sessions = append(sessions, rows[start:i])
			start = i
		}
	}
	return append(sessions, rows[start:])
}

func (g grouping) records(s *state, rows []record, own *groupKey) (out []record) {
	keys := []*groupKey{own}
	for _, row := range rows {
		keys = append(keys, row.keys...)
	}
	spans := [][2]int{{0, len(rows)}}
	if g.window.size > 0 {
		spans = g.window.cut(len(rows))
	}
	outside := slices.Concat(g.by, g.once)
	for _, span := range spans {
		start, end := span[0], span[1]
		r := rows[start]
		r.keys = keys
		if slices.ContainsFunc(rows[start:end], func(row record) bool { return !slices.Equal(row.pick(g.once), r.pick(g.once)) }) {
			s.reject(r)
			continue
		}
		if g.most > 0 && g.cutsStart {
			start = max(start, end-g.most)
		} else if g.most > 0 {
			end = min(end, g.most)
		}
		var sequence []any
		for i := start; i < end; i++ {
			row := without(rows[i].values, append(outside, unstored)...)
			if g.first != "" {
				row[g.first] = i == 0
				row[g.last] = i == len(rows)-1
			}
			sequence = append(sequence, row)
		}
		values := object{g.into: sequence}
		for _, name := range outside {
			values[name] = r.get(name)
		}
		r.values = values
		out = append(out, r)
	}
	return out
}

func (p *plan) explode() bool {
	of := p.some(topLevel(p.keys(1, "int64", "string", "label", "group")))
	if len(of) == 0 || len(of) > 1 && p.mayNotReject {
		return false
	}
	p.endLookAhead()
	settings := object{"of": of}
	all := p.withMasks(of)
	w := window{size: 1, stride: 1}
	hasWindow := p.IntN(2) == 0
	if hasWindow {
		w, settings["window"] = p.window()
	}
	for _, name := range of {
		f := p.field(name)
		if !hasWindow {
			f.rank = 0
		}
		p.set(f)
	}
	index, count := p.newName("at"), p.newName("of")
	isNumbered := p.IntN(2) == 0
	if isNumbered {
		settings["index"] = index
		settings["count"] = count
		p.set(field{name: index, kind: "int64"})
		p.set(field{name: count, kind: "int64"})
	}
	return p.add(step{kind: "explode", settings: settings, each: func(r record) (pieces []record, isBad bool) {
		length := len(r.get(of[0]).([]any))
		if len(r.get(of[len(of)-1]).([]any)) != length {
			return nil, true
		}
		spans := w.cut(length)
		for i, span := range spans {
			piece := r
			for _, name := range all {
				list := r.get(name).([]any)[span[0]:span[1]]
				if piece = piece.with(name, list); !hasWindow {
					piece = piece.with(name, list[0])
				}
			}
			if isNumbered {
				piece = piece.with(index, i).with(count, len(spans))
			}
			pieces = append(pieces, piece)
		}
		return pieces, false
	}})
}

// pack drops all but one sequence, and packs that.
func (p *plan) pack() bool {
	lists := topLevel(p.keys(1, "int64"))
	if lists == nil || p.packed != "" {
		return false
	}
	name := oneOf(p, lists...)
	var others []string
	for _, f := range p.fields {
		if f.name != name {
			others = append(others, f.name)
		}
	}
	if others != nil {
		p.dropThese(others)
	}
	p.endLookAhead()
	length, method := 4+p.IntN(8), "concat"
	if !p.mayNotReject && p.sometimes() {
		method = "whole"
	}
	p.isLoose = p.isUnordered || method == "whole"
	p.isEnded = p.isLoose
	p.packed = name
	p.set(field{name: name, kind: "int64", rank: 1, masks: []string{name + "_segment_ids", name + "_positions"}})
	return p.add(step{kind: "pack", settings: object{"length": length, "method": method}, apply: func(s *state, in []record) (out []record) {
		bySplit := map[string][]record{}
		for _, r := range in {
			if method == "whole" && len(r.get(name).([]any)) > length {
				s.reject(r)
			} else {
				noteStored([]record{r})
				bySplit[r.split] = append(bySplit[r.split], r)
			}
		}
		var splits [][]record
		for _, split := range slices.Sorted(maps.Keys(bySplit)) {
			splits = append(splits, concatenated(bySplit[split], name, length))
		}
		s.order(splits)
		return slices.Concat(splits...)
	}})
}

// concatenated packs the records of one split.
func concatenated(records []record, name string, length int) (rows []record) {
	var values, segments, positions []any
	used, segment, position := length, 0, 0
	for _, r := range records {
		for i, value := range r.get(name).([]any) {
			if used == length {
				values = slices.Repeat([]any{0}, length)
				segments = slices.Clone(values)
				positions = slices.Clone(values)
				row := r
				row.values = object{name: values, name + "_segment_ids": segments, name + "_positions": positions}
				rows = append(rows, row)
				used, segment = 0, 0
			}
			if used == 0 || i == 0 {
				segment++
				position = 0
			}
			values[used] = value
			segments[used] = segment
			positions[used] = position
			used++
			position++
		}
	}
	return rows
}
