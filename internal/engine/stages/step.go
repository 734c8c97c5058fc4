package stages

import (
	"slices"

	"github.com/recordmill/recordmill/internal/engine/convert"
	"github.com/recordmill/recordmill/internal/schema"
)

// A Step is work on the whole dataset, done in stages between reading the input and writing the shards.
type Step struct {
	// Keys names the spec's keys that ask for it, as a message would.
	Keys string
	IsIn func(*schema.Spec) bool
	// Reads is the form in which it takes the records. A step that reads RawRows leaves them as they are, and gives verdicts
	// or learns. One that reads other rows rewrites them. One that reads Examples only looks at them.
	Reads convert.Form
	// Stages may use no more than the spec, so that a graph can be made before any input is seen.
	Stages func(*Build) List
}

// Steps are those of one spec, in order.
type Steps []Step

// FirstForm returns the form in which ranges write their records.
func (s Steps) FirstForm() convert.Form {
	if len(s) == 0 {
		return convert.Examples
	}
	return s[0].Reads
}

// FormAfter returns the form into which rows of the given one are rewritten.
func (s Steps) FormAfter(form convert.Form) convert.Form {
	_, later := s.cutAfter(form)
	return later.FirstForm()
}

func (s Steps) cutAfter(form convert.Form) (upTo, later Steps) {
	i := slices.IndexFunc(s, func(step Step) bool { return step.Reads > form })
	if i < 0 {
		return s, nil
	}
	return s[:i], s[i:]
}

func (s Steps) stages(b *Build) (list List) {
	for _, step := range s {
		list = append(list, step.Stages(b)...)
	}
	return list
}

// List returns the build's stages, in order.
func (b *Build) List() List {
	judging, later := b.Steps.cutAfter(convert.RawRows)
	list := slices.Concat(One("Serialize", serializer{b}), judging.stages(b))
	if len(judging) > 0 {
		list = append(list, One("Apply", applier{b})...)
	}
	list = append(list, later.stages(b)...)
	if b.IsCheck {
		return list
	}
	if b.Spec.Output.Shuffle {
		list = append(list, b.MergeRecords("", false)...)
	}
	return append(list, b.WriteShards(b.Spec.Output.Shuffle)...)
}
