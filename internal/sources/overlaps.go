package sources

import (
	"fmt"
	"maps"
	"slices"

	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/storage/address"
	"github.com/recordmill/recordmill/internal/support/display"
)

// A reading is one split's use of a file or a topic. Splits with other fields take other records from it.
type reading struct {
	split  string
	fields map[string]string
}

// overlaps finds the input that would give the same records to two splits.
type overlaps struct {
	readings map[string][]reading
	warn     func(string)
	// warned has the pairs of splits that have been warned of.
	warned map[[2]string]bool
}

func newOverlaps(warn func(string)) *overlaps {
	return &overlaps{readings: map[string][]reading{}, warn: warn, warned: map[[2]string]bool{}}
}

// add notes a reading of the input with an identity. It refuses one that would have a model judged on what it was
// trained on, and warns of any other overlap.
func (o *overlaps) add(identity, name string, next reading) error {
	for _, earlier := range o.readings[identity] {
		if earlier.split == next.split || !maps.Equal(earlier.fields, next.fields) {
			continue
		}
		message := fmt.Sprintf("%s is in both the splits %s and %s", display.Escape(name), earlier.split, next.split)
		if earlier.split == schema.DefaultSplit || next.split == schema.DefaultSplit {
			return schema.Problems{{Message: message + "; narrow their paths, or divide the records with input.partition"}}
		}
		if pair := [2]string{earlier.split, next.split}; !o.warned[pair] {
			o.warned[pair] = true
			o.warn(message)
		}
	}
	o.readings[identity] = append(o.readings[identity], next)
	return nil
}

// addTopics takes two paths for one topic if they have its name, and any broker, in common.
func (o *overlaps) addTopics(splits []schema.Split) error {
	for _, split := range splits {
		for _, path := range split.Paths {
			if !address.IsTopic(path) {
				continue
			}
			topic, _ := address.Parse(path) // a wrong path has no brokers, and is refused where it is listed
			for _, broker := range topic.Brokers {
				identity := address.Address{Brokers: []string{broker}, Topic: topic.Topic}.String()
				if err := o.add(identity, path, reading{split.Name, split.Fields}); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// withEffectiveFields returns the spec's splits without those entries of their fields that change no record.
func withEffectiveFields(spec *schema.Spec) []schema.Split {
	if len(spec.Input.Splits) < 2 {
		return spec.Input.Splits
	}
	isRead := map[string]bool{}
	for _, f := range spec.Features {
		if path := f.InputPath(); len(path) > 0 && f.Value.Text == "" && spec.Input.LookupOf(&f) == nil {
			isRead[path[0]] = true
		}
	}
	for _, leaf := range schema.LeavesOf(spec.Features...) {
		for _, field := range leaf.Feature.Size {
			isRead[field] = true
		}
	}
	for _, lookup := range spec.Input.Lookups {
		for _, field := range lookup.Names() {
			isRead[field] = true
		}
	}
	splits := slices.Clone(spec.Input.Splits)
	for i := range splits {
		splits[i].Fields = maps.Clone(splits[i].Fields)
		maps.DeleteFunc(splits[i].Fields, func(field, other string) bool { return field == other || !isRead[field] && spec.Features != nil })
	}
	return splits
}
