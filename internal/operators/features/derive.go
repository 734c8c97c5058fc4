package features

import (
	"errors"
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/operators/lookup"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/operators/textstats"
	"github.com/recordmill/recordmill/internal/rules/record"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/support/display"
)

// A place is a feature or a group, with the leaves from first up to last.
type place struct {
	feature     *schema.Feature
	key         string
	inputPath   []string
	isOutermost bool
	first, last int
}

// walk visits some features in order, and those in a group if visiting it reports true.
func walk(features []schema.Feature, group place, visit func(place) (descend bool)) {
	first := group.first
	for i := range features {
		f := &features[i]
		at := place{feature: f, key: f.Name, isOutermost: group.feature == nil, first: first}
		at.inputPath = slices.Concat(group.inputPath, f.InputPath())
		if !at.isOutermost {
			at.key = group.key + "/" + f.Name
		}
		at.last = first + len(schema.LeavesOf(*f))
		if visit(at) {
			walk(f.Features, at, visit)
		}
		first = at.last
	}
}

func (s *step) walkOwn(visit func(place) (descend bool)) {
	walk(s.features[s.earlier:], place{first: s.firstLeaf}, visit)
}

// A derivation is a feature or a group that does not come straight from the input.
type derivation struct {
	place
	needs []operator.Column
	// It has a phase of its own, or else shares one with the other features of a lookup.
	phase  operator.Phase
	lookup *lookup.Lookup
	// isOrdered says that it is in the list of all, and isPlanned that its phase has been handed out.
	isOrdered, isPlanned bool
}

// derivations are those of one step.
type derivations struct {
	step        *step
	expressions *operator.Expressions
	// all has each after those that it needs.
	all    []*derivation
	makers map[operator.Column]*derivation
}

// newDerivations takes the spec's lookups by name, if the step is the reading of the input.
func (s *step) newDerivations(lookups map[string]*lookup.Lookup) *derivations {
	d := &derivations{step: s, makers: map[operator.Column]*derivation{}}
	d.expressions = operator.NewExpressions(s.site, s.features, s.columns)
	var found []*derivation
	s.walkOwn(func(at place) bool {
		if d.makers[s.columns[at.first]] != nil {
			return false // a mask of some tokens
		}
		own := d.derive(at, lookups)
		if own == nil {
			return true
		}
		for _, c := range s.columns[own.first:own.last] {
			d.makers[c] = own
		}
		found = append(found, own)
		return false
	})
	for _, own := range found {
		d.order(own, nil)
	}
	return d
}

// derive returns nil for a feature that is read, and for a group whose features each come in their own way.
func (d *derivations) derive(at place, lookups map[string]*lookup.Lookup) *derivation {
	s, own := d.step, &derivation{place: at}
	isTokens := at.feature.Tokenizer.Path != ""
	switch {
	case isTokens:
		t := s.tokens[at.first]
		own.phase, own.last = t.Phase(s.asMade), at.first+len(t.Made)
	case s.videos[at.first] != nil && !at.feature.IsGroup():
		own.phase = s.videos[at.first].Phase(s.asMade)
	case at.feature.Type == schema.TextStats:
		own.phase = textstats.Phase(s.asMade, s.columns[at.last], s.columns[at.first:at.last])
	case at.feature.Value.Text != "":
		own.phase = d.compute(at)
	case s.site.Number == 0 && at.isOutermost && lookups[at.inputPath[0]] != nil:
		own.lookup = lookups[at.inputPath[0]]
		own.phase.Reads = own.lookup.By
	case s.readsFields || derivesAny(at.feature.Features):
		return nil
	case at.feature.Type == schema.JSON && s.namesGroup(at.inputPath):
		whole := *at.feature
		whole.Value, at.feature = schema.Expression{Text: strings.Join(at.inputPath, ".")}, &whole
		own.phase = d.compute(at)
	case !at.feature.IsGroup() && at.feature.Type != schema.BBox && s.namesGroup(at.inputPath):
		s.site.Problems.Add(at.feature.Position("from"), "%s: feature %s: %s is a group; name one of its features",
			s.site.Title(), display.Quote(at.key), display.Quote(strings.Join(at.inputPath, "/")))
		return nil
	default:
		own.phase = d.convert(at)
	}
	own.needs = own.phase.Reads
	return own
}

// namesGroup reports whether a path leads to a group of an earlier step.
func (s *step) namesGroup(path []string) bool {
	key := strings.ReplaceAll(strings.Join(path, "/"), ".", "/")
	fields := s.site.In.FieldsNamed(key)
	return fields != nil && fields[0].Key != key
}

func derivesAny(features []schema.Feature) bool {
	return slices.ContainsFunc(features, func(f schema.Feature) bool {
		return f.Value.Text != "" || f.Tokenizer.Path != "" || f.Type == schema.TextStats || f.Type == schema.Video || derivesAny(f.Features)
	})
}

// order adds a derivation after those that it needs. Path holds those that are waiting for it.
func (d *derivations) order(own *derivation, path []*derivation) {
	if start := slices.Index(path, own); start >= 0 {
		var keys []string
		for _, waiting := range append(path[start:], own) {
			keys = append(keys, display.Excerpt(waiting.key))
		}
		d.step.site.Problems.Add(own.feature.Position("value"),
			"feature %s: its value needs itself: %s; read the input field as another feature, with from and store: false",
			display.Quote(own.key), strings.Join(keys, " -> "))
		return
	}
	if own.isOrdered {
		return
	}
	for _, c := range own.needs {
		if maker := d.makers[c]; maker != nil {
			d.order(maker, append(slices.Clip(path), own))
		}
	}
	own.isOrdered = true
	d.all = append(d.all, own)
}

// closure returns the given columns, and all that they are made from.
func (d *derivations) closure(columns []operator.Column) (needed operator.Set) {
	for pending := slices.Clone(columns); len(pending) > 0; pending = pending[1:] {
		if c := pending[0]; !needed.Has(c) && d.makers[c] != nil {
			pending = append(pending, d.makers[c].needs...)
		}
		needed.Add(pending[0])
	}
	return needed
}

// making returns the derivations that make any of some columns, in order.
func (d *derivations) making(columns operator.Set) []*derivation {
	return slices.DeleteFunc(slices.Clone(d.all), func(own *derivation) bool {
		return !slices.ContainsFunc(d.step.columns[own.first:own.last], columns.Has)
	})
}

// phases returns those of some derivations that have not been handed out yet. Features of one lookup share a phase.
func (d *derivations) phases(wanted []*derivation) (phases []operator.Phase) {
	for i, own := range wanted {
		if own.isPlanned {
			continue
		}
		if own.lookup != nil {
			own.phase = d.lookUp(own.lookup, wanted[i:])
		}
		own.isPlanned = true
		phases = append(phases, own.phase)
	}
	return phases
}

func (d *derivations) lookUp(l *lookup.Lookup, wanted []*derivation) operator.Phase {
	var features []schema.Feature
	var columns []operator.Column
	for _, own := range wanted {
		if own.lookup == l && !own.isPlanned {
			own.isPlanned = true
			features = append(features, *own.feature)
			columns = append(columns, d.step.columns[own.first:own.last]...)
		}
	}
	phase, err := l.Phase(features, columns, d.step.asMade)
	d.step.note(err)
	return phase
}

// note takes the error of compiling some of the step's features.
func (s *step) note(err error) {
	if problems, ok := errors.AsType[schema.Problems](err); ok {
		*s.site.Problems = append(*s.site.Problems, problems...)
	} else if err != nil {
		s.site.Problem("", "%v", err)
	}
}

// alone compiles one feature, under its whole key and from the given field.
func (s *step) alone(at place, from []string) *record.Program {
	f := *at.feature
	f.Name, f.From = at.key, from
	program, err := record.CompilePart(&schema.Spec{Features: []schema.Feature{f}}, nil)
	s.note(err)
	return program
}
