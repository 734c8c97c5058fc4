package steps

import (
	"context"
	"slices"

	"github.com/recordmill/recordmill/internal/rules/record"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/storage"
)

// Variant returns what a file shares with all others that ForFile gives the same program for, or "" if that is this one.
func (p *Program) Variant(file sources.File) string {
	if file.IsInDataset {
		return "dataset " + storage.Dir(file.Path)
	} else if p.renamedFields(file) != nil {
		return "split " + file.Split
	}
	return ""
}

func (p *Program) renamedFields(file sources.File) map[string]string {
	for _, split := range p.Spec.Input.Splits {
		if split.Name == file.Split {
			return split.Fields
		}
	}
	return nil
}

// ForFile returns the program that reads a dataset's shard, or a file of a split that has other names for some fields.
func (p *Program) ForFile(ctx context.Context, file sources.File) (*Program, error) {
	if fields := p.renamedFields(file); fields != nil && !file.IsInDataset {
		return p.withReaders(func(r *record.Program) (*record.Program, error) { return r.Renamed(fields) })
	} else if !file.IsInDataset {
		return p, nil
	}
	stored, err := sources.StoredSpec(ctx, storage.Dir(file.Path))
	if stored == nil {
		return p, err
	}
	return p.withReaders(func(r *record.Program) (*record.Program, error) { return r.ForDataset(stored) })
}

// Reading returns some settings with what the spec says of its input.
func (p *Program) Reading(settings sources.Settings) *sources.Settings {
	settings.Input, settings.Wants, settings.OnlyField, settings.IsField = p.Spec.Input, p.Reader.Wants, p.Reader.OnlyField(), p.Reader.ReadsColumn
	return &settings
}

func (p *Program) withReaders(adapt func(*record.Program) (*record.Program, error)) (_ *Program, err error) {
	adapted := *p
	adapted.trials = slices.Clone(p.trials)
	adapted.Reader, err = adapt(p.Reader)
	for i := 0; i < len(p.trials) && err == nil; i++ {
		adapted.trials[i].Reader, err = adapt(p.trials[i].Reader)
	}
	return &adapted, err
}
