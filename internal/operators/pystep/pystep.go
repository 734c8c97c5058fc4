// Package pystep is the step python, which makes features from what a user's function returns.
package pystep

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"gopkg.in/yaml.v3"

	"github.com/recordmill/recordmill/internal/operators/features"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/python"
	"github.com/recordmill/recordmill/internal/python/wire"
	"github.com/recordmill/recordmill/internal/schema"
)

// Settings are the keys of the step.
type Settings struct {
	// Function is as in "lang.py:identify".
	Function string
	// Takes names the features that it is given, and Features are made from the columns that it returns.
	Takes    []string
	Features []schema.Feature
	// BatchSize, if set, is the most records of one call. PythonTimeout is 10 minutes unless set.
	BatchSize     int
	PythonTimeout time.Duration
}

// Kind takes a *Settings.
var Kind = operator.Kind{Name: "python", Decode: decode, New: newStep}

func decode(d *schema.Decoder, node *yaml.Node, at schema.Positions) any {
	s := new(Settings)
	d.Fields(node, "python", at, "", schema.Keys{
		"function":   func(n *yaml.Node) { s.Function = d.Text(n) },
		"takes":      func(n *yaml.Node) { s.Takes = d.Texts(n) },
		"features":   func(n *yaml.Node) { s.Features = d.Features(n) },
		"batch_size": func(n *yaml.Node) { s.BatchSize = d.Count(n) },
		"timeout":    func(n *yaml.Node) { s.PythonTimeout = d.Duration(n) },
	})
	return s
}

type step struct {
	site     *operator.Site
	settings *Settings
	taken    []operator.Column
	leaves   []wire.Leaf
	supply   features.Supply
	pool     python.Pool
}

func newStep(site *operator.Site) operator.Operator {
	settings, ok := operator.SettingsAt[*Settings](site)
	if !ok {
		return nil
	}
	if settings == nil || len(settings.Takes) == 0 || len(settings.Features) == 0 {
		site.Problem("", "it needs function, takes and features")
		return nil
	}
	if problem := python.CheckReference(settings.Function); problem != "" {
		site.Problem("function", "%s", problem)
	}
	s := &step{site: site, settings: settings}
	for _, name := range settings.Takes {
		s.take(name)
	}
	return features.NewSupplied(site, settings.Features, s.plan)
}

// take gives the function a feature under the name that the spec has for it. It sees labels and times as expressions do.
func (s *step) take(name string) {
	for _, f := range s.site.Fields(s.site.Visible(), "takes", name) {
		leaf, depth := wire.LeafOf(f.Leaf), 1
		for len(strings.Join(f.Path[:depth], "/")) < len(name) {
			depth++
		}
		leaf.Path, leaf.Unit = append([]string{name}, f.Path[depth:]...), f.Feature.Unit
		if !f.DType.IsBytes() {
			leaf.Names = f.Feature.Names
		}
		s.taken, s.leaves = append(s.taken, f.Column), append(s.leaves, leaf)
	}
}

func (s *step) plan(supply features.Supply) operator.Plan {
	if s.supply = supply; supply.Fields == nil {
		s.site.Problem("features", "at least one must read a column that the function returns")
	}
	s.pool.Timeout, s.pool.Greeting = s.settings.PythonTimeout, wire.Of(wire.Described, map[string]any{"Takes": s.leaves, "Gives": supply.Fields})
	phase := operator.Phase{In: supply.In, Reads: s.taken, Makes: supply.Columns, MayReject: true, Start: s.start}
	plan := operator.Plan{Phases: []operator.Phase{phase}, FindFiles: s.findCode, Load: s.load, Close: s.pool.Close}
	// A function of texts or files is slow for each, and small batches keep all interpreters busy.
	plan.WantsLargeBatches = s.settings.BatchSize == 0 && !slices.ContainsFunc(s.leaves, func(l wire.Leaf) bool { return l.DType.IsBytes() })
	return plan
}

func (s *step) findCode(ctx context.Context, hashes map[string]string) (any, error) {
	code, err := python.Find(ctx, s.site.Spec.Dir, s.settings.Function)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.site.Title(), err)
	}
	hashes[python.Setting+s.site.Title()] = code.Hash()
	return code, nil
}

func (s *step) load(_ context.Context, found any, _ func(string)) (err error) {
	s.pool.Code, err = operator.FilesAs[python.Code](found)
	return err
}
