package schema

import (
	"maps"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/recordmill/recordmill/internal/support/display"
)

// A Source is one of several inputs whose records make one dataset.
type Source struct {
	Name string
	// Input has no sources of its own. The lookups of the spec's input are added to its own.
	Input Input
	// Keep holds rules for its records alone, which run before the spec's.
	Keep []Rule
	// Features replace those of the spec with their names, and must store the same. Any others must not be stored.
	Features []Feature

	// fields are those that all its splits have.
	fields  map[string]string
	at      Positions
	stepsAt map[string]Positions
}

// SetInput replaces the source's input, whose splits then get the source's own fields.
func (s *Source) SetInput(in Input) {
	s.Input = in
	for i := range in.Splits {
		in.Splits[i].Fields = joined(s.fields, in.Splits[i].Fields)
	}
}

// Fields maps the names that features read to those that all the source's splits have for them.
func (s *Source) Fields() map[string]string { return s.fields }

// SourceField is the field that has the name of a record's source.
const SourceField = "_source"

// sources follows the input's other keys, whose ways of reading each source takes unless it has its own.
func (d *Decoder) sources(node *yaml.Node, shared Input) []Source {
	shared.Splits, shared.Partition, shared.Lookups = nil, nil, nil
	sources := []Source{}
	for _, p := range d.pairs(node, "input.sources") {
		own := &Spec{Input: shared, at: Positions{"": d.position(p.key)}, stepsAt: map[string]Positions{}}
		var fields map[string]string
		known := d.inputKeys(own)
		maps.Copy(known, Keys{
			"keep":     shortStep(d, own, "keep", &own.Keep),
			"features": func(n *yaml.Node) { own.Features = d.Features(n) },
			"fields":   func(n *yaml.Node) { fields = d.fieldNames(n) },
		})
		if p.value.Kind == yaml.MappingNode {
			d.Fields(p.value, "a source", own.at, "input.", known)
		} else {
			known["paths"](p.value)
		}
		d.notBoth(own.at, "input.paths", "input.splits")
		source := Source{Name: p.key.Value, Keep: own.Keep, Features: own.Features, fields: fields, at: own.at, stepsAt: own.stepsAt}
		source.SetInput(own.Input)
		sources = append(sources, source)
	}
	return sources
}

// joined returns the entries of both, and for a key that both have that of the second.
func joined[M ~map[string]V, V any](first, second M) M {
	if len(first) == 0 {
		return second
	}
	all := maps.Clone(first)
	maps.Copy(all, second)
	return all
}

// SourceName returns that of the source which a spec from BySource stands for, or "".
func (s *Spec) SourceName() string { return s.source }

// BySource returns a spec for each source, by which its records are read. A spec without sources is its own only one.
func (s *Spec) BySource() []*Spec {
	if s.Input.Sources == nil {
		return []*Spec{s}
	}
	specs := make([]*Spec, len(s.Input.Sources))
	for i, source := range s.Input.Sources {
		specs[i] = s.of(source)
	}
	return specs
}

// OfSource returns the one of BySource that has a name.
func (s *Spec) OfSource(name string) *Spec {
	if i := s.Input.SourceNumber(name); i >= 0 {
		return s.of(s.Input.Sources[i])
	}
	return s
}

// SourceNumber returns the index of the source with a name, or -1.
func (in *Input) SourceNumber(name string) int {
	return slices.IndexFunc(in.Sources, func(source Source) bool { return source.Name == name })
}

// WithoutSources returns the spec for records that come from none of its sources, as a server's do.
func (s *Spec) WithoutSources() *Spec {
	plain := *s
	plain.Input.Sources, plain.Input.Python = nil, ""
	return &plain
}

func (s *Spec) of(source Source) *Spec {
	own := *s
	own.source, own.Input = source.Name, source.Input
	own.Keep = slices.Concat(source.Keep, s.Keep)
	own.at, own.stepsAt = joined(s.at, source.at), joined(s.stepsAt, source.stepsAt)
	own.Features = slices.Clone(s.Features)
	for _, f := range source.Features {
		if i := s.featureNumber(f.Name); i >= 0 {
			f.Unstored = f.Unstored || own.Features[i].Unstored
			own.Features[i] = f
		} else {
			own.Features = append(own.Features, f)
		}
	}
	for i := range own.Features {
		// As a constant it is the same in every format, and no field of the input can stand in for it.
		if f := &own.Features[i]; f.Value.Text == "" && slices.Equal(f.InputPath(), []string{SourceField}) {
			f.From, f.Value = nil, Expression{Text: `"` + source.Name + `"`}
		}
	}
	if own.Input.Partition == nil {
		own.Input.Partition = s.Input.Partition
	}
	own.Input.Lookups = slices.Concat(own.readLookups(s.Input.Lookups), source.Input.Lookups)
	return &own
}

func (s *Spec) featureNumber(name string) int {
	return slices.IndexFunc(s.Features, func(f Feature) bool { return f.Name == name })
}

// readLookups returns those of some lookups that a feature reads, unless the input has its own of that name.
func (s *Spec) readLookups(shared []Lookup) []Lookup {
	return slices.DeleteFunc(slices.Clone(shared), func(l Lookup) bool {
		alone := Input{Lookups: []Lookup{l}}
		isRead := slices.ContainsFunc(s.Features, func(f Feature) bool { return alone.LookupOf(&f) != nil })
		return !isRead || slices.ContainsFunc(s.Input.Lookups, func(own Lookup) bool { return own.Name == l.Name })
	})
}

// AllSplits returns those of the input and of all its sources. A name may come more than once.
func (in *Input) AllSplits() []Split {
	var splits []Split
	for _, source := range in.Sources {
		splits = append(splits, source.Input.Splits...)
	}
	return append(splits, in.Splits...)
}

// AllKeep returns the rules of all the sources, and then the spec's own.
func (s *Spec) AllKeep() []Rule {
	var rules []Rule
	for _, source := range s.Input.Sources {
		rules = append(rules, source.Keep...)
	}
	return append(rules, s.Keep...)
}

// InSource puts a source's name before a message, if it has one.
func InSource(name, message string) string {
	if name == "" {
		return message
	}
	return "source " + display.Quote(name) + ": " + message
}

// AddOfSource adds the problems of one source. One that an earlier source has too is of something that they share.
func (ps *Problems) AddOfSource(name string, own Problems) {
	for _, p := range own {
		isSame := func(earlier Problem) bool {
			return earlier.Position == p.Position && strings.HasSuffix(earlier.Message, p.Message)
		}
		if !slices.ContainsFunc(*ps, isSame) {
			*ps = append(*ps, Problem{p.Position, InSource(name, p.Message)})
		}
	}
}
