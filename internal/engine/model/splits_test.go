package model

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"
)

// partition adds a step that divides train. Choose returns "" for a record that is bad.
func (p *plan) partition(settings object, choose func(record) string) bool {
	_, isByWeight := settings["weights"]
	return !p.hasLearned && p.add(step{kind: "partition", settings: settings, each: func(r record) ([]record, bool) {
		if r.split != train {
			return []record{r}, false
		}
		if r.split = choose(r); r.split == "" {
			return nil, true
		}
		r.isHeldOut = r.split != train && !isByWeight
		return []record{r}, false
	}})
}

func (p *plan) byRules() bool {
	name := p.newName("ruled")
	source, holds := p.condition()
	rest, isBad := "false", func(record) bool { return false }
	if !p.mayNotReject && p.sometimes() {
		rest, isBad = p.condition()
	}
	// The rules are written in the order of their names, so train is last.
	return p.partition(object{"rules": object{name: source, train: "!(" + rest + ")"}}, func(r record) string {
		switch {
		case holds(r):
			return name
		case isBad(r):
			return ""
		}
		return train
	})
}

func (p *plan) byFeature() bool {
	return slices.Contains(p.keys(0, "string"), "fold") &&
		p.partition(object{"from": "fold"}, func(r record) string { return r.get("fold").(string) })
}

// weights returns a new split's name and share, and the settings that give it that. The name sorts before train.
func (p *plan) weights() (name string, share float64, settings object) {
	name, rest := p.newName("dealt"), 1+p.IntN(4)
	return name, 1 / float64(1+rest), object{"weights": object{name: 1, train: rest}}
}

// hashed returns the number from 0 to 1 that docs/splits.md gives a key.
func hashed(values []any) float64 {
	var key []byte
	for _, value := range values {
		if value != nil {
			text := fmt.Sprint(value)
			key = binary.LittleEndian.AppendUint64(key, uint64(len(text)))
			key = append(key, text...)
		}
	}
	return float64(xxhash.Sum64(key)>>11) / (1 << 53)
}

func (p *plan) byWeights() bool {
	by := p.some(p.keys(0, "int64", "string", "optional"))
	return len(by) > 0 && p.byHash(by, true)
}

// byHash deals by a key, which is either stated or that of the next group.
func (p *plan) byHash(by []string, isStated bool) bool {
	name, share, settings := p.weights()
	if isStated {
		settings["by"] = by
	}
	return p.partition(settings, func(r record) string {
		if hashed(r.pick(by)) < share {
			return name
		}
		return train
	})
}

// byRecord deals whole records, with or without classes. Since its key is what is stored, it is the last step.
func (p *plan) byRecord() bool {
	// Windows that overlap are not dealt one by one.
	if len(p.steps) < 2 || p.hasWindows {
		return false
	}
	name, share, settings := p.weights()
	class := ""
	if classes := p.keys(0, "int64", "string"); classes != nil && p.IntN(2) == 0 {
		class = oneOf(p, classes...)
		settings["stratify"] = class
	}
	p.isEnded = true
	return p.observed(settings, dealing{name, share, class, record.stored})
}

func (p *plan) stratify() bool {
	keys := p.keys(0, "int64", "string")
	if len(keys) < 2 {
		return false
	}
	by := p.some(slices.Clone(keys))
	if slices.Contains(keys, "id") && p.IntN(2) == 0 {
		by = []string{"id"}
	}
	name, share, settings := p.weights()
	class := oneOf(p, keys...)
	settings["by"] = by
	settings["stratify"] = class
	p.endLookAhead()
	return p.observed(settings, dealing{name, share, class, func(r record) string { return text(r.pick(by)) }})
}

// A dealing is a partition for which the manual gives shares, but not the split of each key.
type dealing struct {
	split string
	share float64
	// class is the key of a feature, or "".
	class string
	keyOf func(record) string
}

// observed adds such a partition. The model takes each key's split from a build that ends there, and checks the shares.
func (p *plan) observed(settings object, d dealing) bool {
	if p.hasLearned {
		return false
	}
	dealt := p.observe(append(slices.Clip(p.steps), step{kind: "partition", settings: settings}))
	dealt = slices.DeleteFunc(dealt, func(r record) bool { return r.split != train && r.split != d.split })
	splits := map[string]string{}
	for _, r := range dealt {
		splits[d.keyOf(r)] = r.split
	}
	p.checks = append(slices.Clip(p.checks), func() error { return d.check(dealt, splits) })
	p.partition(settings, func(r record) string { return splits[d.keyOf(r)] })
	p.steps[len(p.steps)-1].isOpaque = true
	return true
}

func (d dealing) check(dealt []record, splits map[string]string) error {
	// excess is by how many records each class has more than its share.
	excess := map[string]float64{}
	for _, r := range dealt {
		if key := d.keyOf(r); splits[key] != r.split {
			return fmt.Errorf("the key %s is in two splits", key)
		}
		if d.class == "" {
			continue
		}
		class := text(r.get(d.class))
		if excess[class] -= d.share; r.split == d.split {
			excess[class]++
		}
	}
	for class, records := range excess {
		if len(splits) == len(dealt) && math.Abs(records) > 1 {
			return fmt.Errorf("the class %s is %.1f records from its share of %s", class, records, d.split)
		}
	}
	keys, held := float64(len(splits)), 0.0
	for _, split := range splits {
		if split == d.split {
			held++
		}
	}
	// Chance stays within five deviations, and each class may round its share by one key.
	if math.Abs(held-d.share*keys) > 5*math.Sqrt(keys*d.share*(1-d.share))+float64(len(excess)) {
		return fmt.Errorf("%s has %v of %v keys, and should have a share of %.2f", d.split, held, keys, d.share)
	}
	return nil
}

func (p *plan) dedup() bool {
	by := p.some(p.keys(0, "int64", "string", "optional", "label"))
	var settings any = object{"by": by}
	keyOf := func(r record) (key string, ok bool) {
		values := r.pick(by)
		return text(values), !slices.ContainsFunc(values, isBlank)
	}
	if len(by) == 0 || p.sometimes() {
		settings = true
		keyOf = func(r record) (string, bool) { return r.stored(), true }
		// It would be compared too if a later step read it.
		p.remove(unstored)
	}
	p.hasDedup = true
	return p.add(step{kind: "dedup", settings: settings, apply: func(s *state, in []record) (out []record) {
		// A copy that will be bad goes on only if all of them will.
		rank := func(r record) int {
			switch {
			case willBeBad(r, s.later):
				return 0
			case r.isHeldOut:
				return 2
			}
			return 1
		}
		winners := map[string]int{}
		for i, r := range in {
			key, ok := keyOf(r)
			if winner, hasWinner := winners[key]; ok && !s.seen[key] && (!hasWinner || rank(r) > rank(in[winner])) {
				winners[key] = i
			}
		}
		for i, r := range in {
			key, ok := keyOf(r)
			if winner, hasWinner := winners[key]; !ok || hasWinner && winner == i {
				out = append(out, r)
			} else {
				s.dropped++
			}
		}
		for key, winner := range winners {
			s.seen[key] = rank(in[winner]) > 0
		}
		return out
	}})
}

func isBlank(value any) bool {
	text, isText := value.(string)
	return value == nil || isText && strings.TrimSpace(text) == ""
}

// willBeBad tries the steps that follow a dedup, as far as they take one record at a time.
func willBeBad(r record, later []step) bool {
	for _, s := range later {
		if s.kind == "dedup" {
			continue
		}
		if s.each == nil || s.isOpaque {
			break
		}
		left, isBad := s.each(r)
		if len(left) != 1 {
			return isBad
		}
		r = left[0]
	}
	return false
}
