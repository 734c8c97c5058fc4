package features

import (
	"cmp"
	"context"

	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/rules/record"
	"github.com/recordmill/recordmill/internal/schema"
)

// A Supply says what a step's features read, where they come from new fields and not from earlier features.
type Supply struct {
	// Fields has the outermost ones, and Rules reads them into the Columns.
	Fields  []string
	Rules   *record.Program
	Columns []operator.Column
	// In describes the records that the step is given.
	In *operator.Schema
}

type supplied struct {
	*step
	supplier func(Supply) operator.Plan
}

// NewSupplied returns a step whose features are made from fields, as those of the input are. The supplier gives the work that fills their columns.
func NewSupplied(site *operator.Site, asked []schema.Feature, supplier func(Supply) operator.Plan) operator.Operator {
	if schema.SoundFeatures(asked, site.Problems); site.HasProblems() {
		return nil
	}
	return &supplied{layOut(site, asked, true), supplier}
}

func (s *supplied) Plan(later *operator.Later) operator.Plan {
	d := s.newDerivations(nil)
	supply := Supply{In: s.site.In}
	var read []schema.Feature
	read, supply.Columns = d.thoseRead(func(operator.Column) bool { return true })
	var err error
	supply.Rules, err = record.CompilePart(&schema.Spec{Features: read}, nil)
	if s.note(err); err != nil {
		return operator.Plan{}
	}
	supply.Fields = supply.Rules.Fields()
	own := s.supplier(supply)
	plan := s.plan(later, d, append(own.Phases, d.phases(d.all)...))
	plan.WantsLargeBatches = own.WantsLargeBatches
	plan.Close = own.Close
	plan.FindFiles = func(ctx context.Context, hashes map[string]string) (any, error) {
		first, err := own.FindFiles(ctx, hashes)
		if err != nil {
			return nil, err
		}
		second, err := s.findTokenizers(ctx, hashes)
		return [2]any{first, second}, err
	}
	plan.Load = func(ctx context.Context, found any, warn func(string)) error {
		files, err := operator.FilesAs[[2]any](found)
		if err != nil {
			return err
		}
		return cmp.Or(own.Load(ctx, files[0], warn), s.loadTokenizers(ctx, files[1], warn))
	}
	return plan
}

// thoseRead returns the step's features that are wanted and not derived, with their columns.
func (d *derivations) thoseRead(isWanted func(operator.Column) bool) (_ []schema.Feature, columns []operator.Column) {
	s, next := d.step, d.step.firstLeaf
	var prune func([]schema.Feature) []schema.Feature
	prune = func(features []schema.Feature) (kept []schema.Feature) {
		for _, f := range features {
			if f.IsGroup() {
				if f.Features = prune(f.Features); f.Features != nil {
					kept = append(kept, f)
				}
				continue
			}
			if c := s.columns[next]; d.makers[c] == nil && isWanted(c) {
				kept, columns = append(kept, f), append(columns, c)
			}
			next++
		}
		return kept
	}
	read := prune(s.features[s.earlier:])
	return read, columns
}
