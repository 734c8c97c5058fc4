package schema

import (
	"maps"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/recordmill/recordmill/internal/support/display"
)

// A Lookup is a table whose rows are joined to the records, as the input field Name.
type Lookup struct {
	Name string
	// Input has the table's files as its one split.
	Input Input
	// By names the record's feature or field, and Key the table's column if that has another name.
	By, Key string
	// MoreBy and MoreKeys go on from those, for a key of several parts.
	MoreBy, MoreKeys []string
	// Many makes the field a list of all the rows with the key.
	Many bool
	// Changes is "new_records_only" to let the table change between appends, which leaves earlier records as they are.
	Changes string
}

// Names returns the features or fields of a record that hold the key.
func (l *Lookup) Names() []string { return append([]string{l.By}, l.MoreBy...) }

// Columns returns those of the table that hold it.
func (l *Lookup) Columns() []string {
	if l.Key == "" || len(l.MoreKeys) != len(l.MoreBy) {
		return l.Names()
	}
	return append([]string{l.Key}, l.MoreKeys...)
}

func firstAndRest(texts []string) (string, []string) {
	if len(texts) > 1 {
		return texts[0], texts[1:]
	}
	return strings.Join(texts, ""), nil
}

// LookupOf returns the lookup that one of the spec's own features reads, or nil.
func (in *Input) LookupOf(f *Feature) *Lookup {
	for i := range in.Lookups {
		if path := f.InputPath(); f.Value.Text == "" && len(path) > 0 && path[0] == in.Lookups[i].Name {
			return &in.Lookups[i]
		}
	}
	return nil
}

func (d *Decoder) lookups(node *yaml.Node, at Positions) (lookups []Lookup) {
	for _, p := range d.pairs(node, "input.lookups") {
		l := Lookup{Name: p.key.Value}
		at[lookupKey(l.Name)] = d.position(p.key)
		known := d.FormatKeys(&l.Input)
		maps.Copy(known, Keys{
			"by":      func(n *yaml.Node) { l.By, l.MoreBy = firstAndRest(d.Texts(n)) },
			"key":     func(n *yaml.Node) { l.Key, l.MoreKeys = firstAndRest(d.Texts(n)) },
			"many":    func(n *yaml.Node) { l.Many = d.Flag(n) },
			"changes": func(n *yaml.Node) { l.Changes = d.Text(n) },
		})
		d.Fields(p.value, "a lookup", at, lookupKey(l.Name)+".", known)
		lookups = append(lookups, l)
	}
	return lookups
}

func (s *Spec) checkLookups(problems *Problems) {
	for i := range s.Input.Lookups {
		l := &s.Input.Lookups[i]
		at, isRead := s.at.Of(lookupKey(l.Name)), false
		s.checkInput(problems, &l.Input, lookupKey(l.Name))
		s.checkChoice(problems, lookupKey(l.Name)+".changes", l.Changes, "new_records_only")
		if slices.ContainsFunc(s.Leaves(), func(leaf Leaf) bool { return slices.Contains(l.Names(), leaf.Key) && len(leaf.Shape) > 0 }) {
			problems.Add(at, "the lookup %s must go by one value, not a list", display.Quote(l.Name))
		}
		if l.Key != "" && len(l.MoreKeys) != len(l.MoreBy) {
			problems.Add(at, "the lookup %s needs a column in key for each name in by", display.Quote(l.Name))
		} else if len(slices.Compact(slices.Sorted(slices.Values(l.Columns())))) < len(l.Names()) {
			problems.Add(at, "the lookup %s names a column of its table twice", display.Quote(l.Name))
		}
		if len(l.Input.Splits) != 1 || slices.Contains(l.Names(), "") || slices.Contains(l.Input.Splits[0].Paths, "-") || l.Input.ReadsTopics() {
			problems.Add(at, "the lookup %s needs by, and paths that are files", display.Quote(l.Name))
		}
		for j := range s.Features {
			if f := &s.Features[j]; s.Input.LookupOf(f) == l {
				isRead = true
				featureCheck{f, f.Name, problems}.checkLookedUp(l)
			}
		}
		if !isRead && s.Input.Sources == nil {
			problems.Add(at, "no feature reads the lookup %s; give one from: [%s, COLUMN]", display.Quote(l.Name), display.Excerpt(l.Name))
		}
	}
}

func (c featureCheck) checkLookedUp(l *Lookup) {
	namesFile := func(leaf Leaf) bool { return leaf.Feature.NamesFiles() }
	switch {
	case len(c.InputPath()) == 1 && !c.IsGroup():
		c.problem("from", "it would be the lookup's whole row; name a column, as in from: [%s, COLUMN], or make it a group", display.Excerpt(l.Name))
	case l.Many && (c.SequenceRank == 0 || len(c.Shape) > 0 && c.Shape[0] != Unknown):
		c.problem("from", "the lookup has many: true, so this is a sequence of any length; set sequence_rank")
	case !l.Many && len(c.InputPath()) == 1 && c.SequenceRank > 0:
		c.problem("sequence_rank", "the lookup gives one row; for a list of rows set its many: true")
	case slices.ContainsFunc(appendLeaves(nil, []Feature{*c.Feature}, Leaf{}), namesFile):
		c.problem("type", "a table is held in memory, so look up the path as a string with store: false, and give that as this feature's value")
	case l.Many && slices.ContainsFunc(appendLeaves(nil, []Feature{*c.Feature}, Leaf{}), Leaf.HasUnknownInside):
		c.problem("shape", "its length may differ between rows, so make that dimension a sequence with sequence_rank")
	case computesAny(c.Features):
		c.problem("features", "a group from a lookup cannot hold a feature with a value")
	}
}

// HasUnknownInside reports whether the leaf has a dimension of any length that is no sequence, so that its values cannot be listed.
func (leaf Leaf) HasUnknownInside() bool {
	return leaf.Feature.Encoding == "" && CountUnknown(leaf.Shape[leaf.SequenceRank:]) > 0
}
