// Package conversion is what Recordmill's own commands need of package serializer beyond
// its public API. That package sets the functions here, so that it need not export them.
package conversion

import (
	"context"

	"github.com/recordmill/recordmill/internal/stats"
	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/specs"
)

var (
	// NewConverter compiles a spec for a build.
	NewConverter func(*specs.Spec) (Converter, error)
	// NewRestorer compiles a spec for printing its records.
	NewRestorer func(*specs.Spec) (Restorer, error)
)

// A Restorer returns a serialized record as tokens, which are valid until the next call.
type Restorer func(example []byte) (*values.Tape, error)

// A Converter is a serializer for any source, with statistics. It is not safe for concurrent use.
type Converter interface {
	// SetFile says where the next records come from: the folder that their paths
	// start in, the fields that the file's own path gives, and the limit on files that they name.
	SetFile(ctx context.Context, dir string, fields map[string]string, limit int64)
	// BindColumns matches a table's columns to the features by name. Its error is about the whole file.
	BindColumns(*values.Table) error

	// These append a record's Example to dst, or give a *serializer.Error.
	// A row is one of the table last bound, and an example may be a SequenceExample.
	Append(dst []byte, goValue any) ([]byte, error)
	AppendJSON(dst, text []byte) ([]byte, error)
	AppendRow(dst []byte, row *values.Row) ([]byte, error)
	AppendTape(dst []byte, record *values.Tape) ([]byte, error)
	AppendExample(dst, example []byte) ([]byte, error)

	// Failure returns the error of storage, if any, behind the last bad record. Such a record must not be skipped.
	Failure() error
	// PartitionHash returns the hash that chooses the split of the record just
	// converted to example. It is part of the format: see docs/splits.md.
	PartitionHash(example []byte) uint64
	// Keep counts the record just converted, as one of the split with the given number.
	Keep(split int)
	// TakeFindings returns what the kept records have shown since the last call. Splits names the splits by number.
	TakeFindings(splits []string) stats.Findings

	// Wants reports whether any feature reads the input field at path, inside it, or a value that holds it.
	// It may be called from any goroutine.
	Wants(path ...string) bool
	// FoldedFields returns the names that a column could have, as values.FoldName gives them.
	FoldedFields() map[string][]string
	// OnlyField returns the input field of a spec that reads just one, or else "".
	OnlyField() string
}
