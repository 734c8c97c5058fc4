// Package lookup joins the rows of a table to the records, as they are read.
package lookup

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/recordmill/recordmill/internal/operators/accounts"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/rules/record"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/support/display"
)

// TableSetting stands before a lookup's name in that under which a manifest has its table's hash.
const TableSetting = "the table "

// A Lookup is a table, and the features that read it.
type Lookup struct {
	settings *schema.Lookup
	// By has the columns of the records' keys.
	By []operator.Column
	// Rows is the column of the row that each has found, or -1. The lookup completes the codings of its features in Coded.
	Rows  operator.Column
	Coded map[operator.Column]*operator.Coding
	// readers has a program for the table's key, and then one for each phase.
	readers []*record.Program
	table   *Table
}

// New takes the features that the lookup goes by, with nil for a mere field of the input.
func New(settings *schema.Lookup, by []operator.Column, features []*schema.Feature) (*Lookup, error) {
	l, spec := &Lookup{settings: settings}, new(schema.Spec)
	var keys []record.Key
	var byFields []operator.Column
	for i, column := range settings.Columns() {
		if features[i] != nil {
			spec.Features, l.By = append(spec.Features, keyRules(features[i], column)), append(l.By, by[i])
		} else {
			keys, byFields = append(keys, record.Key{Field: column, IsOptional: true}), append(byFields, by[i])
		}
	}
	// A reader has the columns of its features before those of its keys.
	l.By = append(l.By, byFields...)
	reader, err := record.CompilePart(spec, keys)
	if err != nil {
		return nil, err
	}
	l.readers = []*record.Program{reader.NeedingAllColumns()}
	return l, nil
}

// keyRules returns the rules by which a feature reads a value, and none that would put another in its place.
func keyRules(f *schema.Feature, column string) schema.Feature {
	key := schema.Feature{
		Name: column, From: strings.Split(column, "/"), Optional: true, DType: f.DType, Type: f.Type, Base64: f.Base64,
		Names: f.Names, IDs: f.IDs, NumClasses: f.NumClasses, Learn: f.Learn, Unit: f.Unit, Layout: f.Layout, Epoch: f.Epoch,
	}
	if f.NamesFiles() {
		key.Type, key.DType = "", schema.Bytes
	}
	return key
}

// inRow returns the features that one row of the table must give for one of the spec's.
func (l *Lookup) inRow(f schema.Feature) []schema.Feature {
	if path := f.InputPath(); len(path) > 1 {
		f.From = path[1:]
	} else {
		members := slices.Clone(f.Features)
		for i := range members {
			members[i].From = members[i].InputPath()
			members[i].Name = f.Name + "/" + members[i].Name
		}
		return members
	}
	if !l.settings.Many {
		return []schema.Feature{f}
	}
	f.SequenceRank--
	f.Optional = false
	if len(f.Shape) > 0 {
		f.Shape = f.Shape[1:]
	}
	if f.Default == "[]" && f.SequenceRank == 0 {
		f.Default = ""
	}
	return []schema.Feature{f}
}

// Files are those of some lookups' tables by name, each at one version, so that all workers read the same.
type Files map[string][]sources.File

// FindFiles looks for them, and adds a hash of each table's content.
func FindFiles(ctx context.Context, spec *schema.Spec, hashes map[string]string) (Files, error) {
	files := Files{}
	for _, l := range spec.Input.Lookups {
		found, hash, err := sources.FindTable(ctx, spec, l.Input)
		if err != nil {
			return nil, fmt.Errorf("the lookup %s: %w", display.Quote(l.Name), err)
		}
		files[l.Name], hashes[TableSetting+l.Name] = found, hash
	}
	return files, nil
}

// loaded holds the tables of the last spec that had any. A worker compiles its spec for each bundle, and a watch for each round.
var loaded struct {
	sync.Mutex
	key    string
	tables []*Table
}

// Load reads the tables of a spec's lookups, once all their phases have been made.
func Load(ctx context.Context, spec *schema.Spec, lookups []*Lookup, files Files, warn func(string)) error {
	if len(lookups) == 0 {
		return nil
	}
	key, err := json.Marshal([]any{spec.Features, spec.Keep, spec.Input.Lookups, files})
	if err != nil {
		return err
	}
	loaded.Lock()
	defer loaded.Unlock()
	if loaded.key != string(key) {
		loaded.key, loaded.tables = "", nil
		for _, l := range lookups {
			table, err := load(ctx, l.settings, files[l.settings.Name], l.readers, MaxSize)
			if err != nil {
				return err
			}
			loaded.tables = append(loaded.tables, table)
		}
		loaded.key = string(key)
	}
	for i, l := range lookups {
		l.table = loaded.tables[i]
		for _, guess := range l.table.Guesses {
			warn("the lookup " + display.Quote(l.settings.Name) + ": " + guess)
		}
	}
	return nil
}

// The counts of a lookup begin with these.
const (
	unmatchedCount = "unmatched in "
	matchedCount   = "matched in "
)

// Report adds the lookup's misses to the build's accounts.
func (l *Lookup) Report(r *operator.Report) {
	name := l.settings.Name
	misses := r.Own.Counts[unmatchedCount+name]
	r.All.Unmatched = accounts.Sum(r.All.Unmatched, map[string]int64{name: misses})
	if misses > 0 && r.Own.Counts[matchedCount+name] == 0 {
		r.Warn("the lookup " + display.Quote(name) + " has a row for no record; are by and key the right ones?")
	}
}
