package operator

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/support/display"
)

// A Site is where one step stands in a spec: what it is given, and where its problems go.
type Site struct {
	Spec *schema.Spec
	Step schema.Step
	In   *Schema
	// Number is the step's in the spec's list, from 1. It is 0 for a step outside the list.
	Number   int
	Problems *schema.Problems
}

// SettingsAt returns the step's settings. If they are not of the kind's type, that is a problem.
func SettingsAt[T any](s *Site) (settings T, ok bool) {
	settings, err := schema.SettingsOf[T](s.Step)
	if err != nil {
		s.Problem("", "%v", err)
	}
	return settings, err == nil
}

// ID tells the step from every other of its spec, in the names of tables, files and settings.
func (s *Site) ID() string {
	if s.Number == 0 {
		return s.Step.Kind
	}
	return s.Step.Kind + strconv.Itoa(s.Number)
}

// Title is what messages call the step.
func (s *Site) Title() string {
	switch {
	case s.Number > 0:
		return fmt.Sprintf("step %d (%s)", s.Number, s.Step.Kind)
	case s.Step.Kind == "partition":
		return "input.partition"
	}
	return s.Step.Kind
}

// TitleOf is what messages call one of the step's keys.
func (s *Site) TitleOf(key string) string {
	switch {
	case key == "":
		return s.Title()
	case s.Number > 0:
		return s.Title() + ": " + key
	}
	return s.Title() + "." + key
}

// Problem notes what is wrong with one of the step's keys or, if that is "", with the step.
func (s *Site) Problem(key, format string, args ...any) {
	s.Problems.Add(s.Step.At.Of(key), "%s: %s", s.TitleOf(key), fmt.Sprintf(format, args...))
}

// FeatureProblem notes what is wrong with a feature that the step takes.
func (s *Site) FeatureProblem(f Field, key, format string, args ...any) {
	at, cause := f.Feature.Position(key), fmt.Sprintf(format, args...)
	if s.Number > 0 {
		s.Problem("", "feature %s: %s", display.Quote(f.Key), cause)
		return
	}
	s.Problems.Add(at, "feature %s: %s", display.Quote(f.Key), cause)
}

// CheckKeyLabel refuses, as a key of what compares values as they were read, a label that loses some while it is read.
func (s *Site) CheckKeyLabel(key schema.Leaf, user string) {
	if f := key.Feature; f.Unknown != "" && f.Learn == nil {
		s.Problems.Add(f.Position("unknown"), "feature %s: %s would take all its unknown values for one key; "+
			"read the field as a second feature too, a string with store: false, and go by that", display.Quote(key.Key), user)
	}
}

// HasProblems reports whether the spec has any so far.
func (s *Site) HasProblems() bool { return len(*s.Problems) > 0 }

// Visible returns the schema in which the step's keys and expressions name features.
func (s *Site) Visible() *Schema {
	if s.Number == 0 && s.In.AsRead != nil {
		return s.In.AsRead
	}
	return s.In.Seen()
}

// FieldsNamed returns the feature with a name, or all those in the group with that name.
// A name reaches into a group with "/" or ".".
func (s *Schema) FieldsNamed(name string) []Field {
	for _, key := range []string{name, strings.ReplaceAll(name, ".", "/")} {
		if i := slices.IndexFunc(s.Fields, func(f Field) bool { return f.Key == key }); i >= 0 {
			return s.Fields[i : i+1 : i+1]
		}
		isOutside := func(f Field) bool { return len(f.Path) == 1 || !strings.HasPrefix(f.Key, key+"/") }
		if members := slices.DeleteFunc(slices.Clone(s.Fields), isOutside); len(members) > 0 {
			return members
		}
	}
	return nil
}

// Fields is FieldsNamed for a name that one of the step's keys gives. If there is none, that is a problem.
func (s *Site) Fields(in *Schema, key, name string) []Field {
	fields := in.FieldsNamed(name)
	if fields == nil {
		s.Problem(key, "there is no feature %s%s", display.Quote(name), s.Advice(in, name))
	}
	return fields
}

// Advice ends the message for a name that no feature has.
func (s *Site) Advice(in *Schema, name string) string {
	var keys []string
	for _, f := range in.Fields {
		keys = append(keys, f.Key)
	}
	keys = slices.Compact(keys)
	if s.Number == 0 {
		return display.Suggest(name, keys)
	}
	return " here; " + s.Available() + display.Suggest(name, keys)
}

// Available words the features that the step is given.
func (s *Site) Available() string {
	var keys []string
	for _, f := range s.In.Fields {
		keys = append(keys, f.Key)
	}
	return "the features at this step are " + display.Excerpt(strings.Join(keys, ", "))
}

// Scalar is Fields for a key that takes a feature with one value.
func (s *Site) Scalar(in *Schema, key, name string) (Field, bool) {
	switch fields := s.Fields(in, key, name); {
	case fields == nil:
	case len(fields) > 1 || len(fields[0].Shape) > 0:
		s.Problem(key, "the feature %s must be one value, not a list or a group", display.Quote(name))
	default:
		return fields[0], true
	}
	return Field{}, false
}

// MasksOf returns the features that describe the elements of the one with a name, and so go wherever it does.
func (s *Schema) MasksOf(name string) (masks []Field) {
	for _, f := range s.Fields {
		owner := strings.TrimSuffix(f.Key, f.Node.Name) + f.Node.MaskOf
		if f.Node.MaskOf != "" && (owner == name || owner == strings.ReplaceAll(name, ".", "/")) {
			masks = append(masks, f)
		}
	}
	return masks
}

// WithScalar adds to some nodes the feature that one of the step's keys names, if it does. The column is a new one of out.
func (s *Site) WithScalar(out *Schema, nodes []Node, key, name string, dtype schema.DType) ([]Node, Column) {
	if name == "" {
		return nodes, NoColumn
	}
	if Named(nodes, name) >= 0 {
		s.Problem(key, "there is a feature %s already; choose another name, or drop that first", display.Quote(name))
	}
	n := Node{Feature: schema.Feature{Name: name, DType: dtype}, Column: out.NewInts()}
	return append(nodes, n), n.Column
}
