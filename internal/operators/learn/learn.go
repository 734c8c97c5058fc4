// Package learn works out labels' classes, and numbers' moments and quantiles, from the split train, and applies them to all records.
// It is no step of its own in a spec: it follows each step that makes features.
package learn

import (
	"context"
	"slices"
	"strconv"
	"sync"

	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/schema"
)

// Kind takes no settings.
var Kind = operator.Kind{Name: "learn", New: newLearn}

type learn struct {
	site     *operator.Site
	out      *operator.Schema
	features []*feature
	// from is the split that it learns from.
	from string

	loading sync.Mutex
	// loaded is by the path of some figures.
	loaded map[string]*applied
}

// A feature is one that waits for figures.
type feature struct {
	// read is the field as it comes, and done as it goes on.
	read, done operator.Field
	asked      *schema.Feature
	// key is that of its figures. It is counted unless they are another's.
	key       string
	isCounted bool
	// by is the column of the key that it is scaled by, if it is.
	by operator.Column
}

// columns returns those that it is made from.
func (f *feature) columns() []operator.Column {
	all := []operator.Column{f.read.Column, f.read.Node.Pending.Remainders, f.by}
	return slices.DeleteFunc(all, func(c operator.Column) bool { return c == operator.NoColumn })
}

func (f *feature) needsMoments() bool { return f.asked.Fill != "" || f.asked.Scale != "" }

func (f *feature) isLabel() bool { return f.asked.Learn != nil }

func newLearn(site *operator.Site) operator.Operator {
	l := &learn{site: site, out: site.In.Clone(), from: schema.DefaultSplit, loaded: map[string]*applied{}}
	if splits := site.In.Splits; len(splits) == 1 {
		l.from = splits[0]
	}
	byColumn := map[operator.Column]*feature{}
	for _, f := range site.In.Fields {
		if f.Node.Pending != nil && l.isUsed(f) {
			byColumn[f.Column] = l.addFeature(f)
		}
	}
	if l.features == nil {
		return nil
	}
	l.out.SetNodes(operator.Map(site.In.Nodes, func(n operator.Node) (operator.Node, bool) {
		if f := byColumn[n.Column]; f != nil {
			n = l.finished(n, f)
			byColumn[n.Column] = f
		}
		return n, n.Pending == nil
	}))
	for _, done := range l.out.Fields {
		if f := byColumn[done.Column]; f != nil {
			f.done = done
		}
	}
	return l
}

// isUsed reports whether anything would see the feature once it is learned.
func (l *learn) isUsed(f operator.Field) bool {
	return !f.Node.Unstored || l.site.Spec.Steps != nil || slices.ContainsFunc(l.site.In.Fields, func(other operator.Field) bool {
		return other.Node.Pending != nil && other.Node.Pending.Asked.NamesFrom == f.Key
	})
}

func (l *learn) addFeature(read operator.Field) *feature {
	pending := read.Node.Pending
	f := &feature{read: read, asked: &pending.Asked}
	switch {
	case pending.Classes != nil:
		f.key = pending.Classes.Key
	case f.asked.NamesFrom != "":
		f.key = l.keyOf(f.asked.NamesFrom)
	default:
		f.key, f.isCounted = l.keyOf(read.Key), true
		l.out.Learned = append(l.out.Learned, f.key)
		l.out.LearnedAt = new(f.asked.Position(""))
	}
	if f.asked.ScaleBy != "" {
		l.findKey(f)
	}
	l.features = append(l.features, f)
	return f
}

// keyOf tells a feature's figures from those of an earlier one that it replaces.
func (l *learn) keyOf(key string) string {
	if slices.Contains(l.site.In.Learned, key) {
		return key + " of step " + strconv.Itoa(l.site.Number)
	}
	return key
}

func (l *learn) finished(n operator.Node, f *feature) operator.Node {
	n.Pending, n.Column = nil, l.out.NewInts()
	if f.isLabel() {
		n.Names = l.out.NewInts()
		n.Classes = &operator.Classes{Key: f.key, Names: func(ctx context.Context, notes operator.Notes) ([]string, error) {
			a, err := l.load(ctx, notes)
			if err != nil {
				return nil, err
			}
			return a.figures.Features[f.key].Names, nil
		}}
	}
	return n
}

func (l *learn) Output() *operator.Schema { return l.out }

func (l *learn) Plan(later *operator.Later) operator.Plan {
	plan := operator.Plan{Prepare: func(p *operator.Preparation) error { return l.prepare(p, later.Env) }, Files: files}
	if survey := l.survey(later.Env); survey.Reads != nil {
		plan.Phases = append(plan.Phases, survey)
	}
	if l.withBuckets() != nil {
		plan.Phases = append(plan.Phases, l.selection())
	}
	plan.Phases = append(plan.Phases, l.application())
	for _, f := range l.features {
		if f.isLabel() {
			plan.Phases = append(plan.Phases, l.out.NamesOfLabel(f.done))
		}
	}
	return plan
}
