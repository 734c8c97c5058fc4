package operator

import (
	"context"
	"slices"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/schema"
)

// A Column numbers one of a build's columns. A step that changes values makes new columns,
// and one that only rearranges them, as group does, keeps their numbers.
type Column int

// The columns that are no features, and that any records may have.
const (
	// NoColumn stands where there is none.
	NoColumn Column = iota
	// Split holds the SplitID of each record's split.
	Split
	// Position tells a record from the others of its file or split, for the shuffle.
	// Depth says how far into that it stands, for the sample of the statistics.
	Position
	Depth
	// Place is the record's line, row or offset in its file, and Raw its text there.
	Place
	Raw
	// Number is its number among all the records of the stage that reads it.
	Number
	// Doomed says, as a sum of WillBeRejected and WillBeStored, what later steps will do with a record or its pieces.
	Doomed
	// HasSchema is 1 for a record whose Source has one.
	HasSchema
	// SourceNumber is the index of a record's source in the spec, if that has any.
	SourceNumber
	// Input holds the provenance.ID of a record's file.
	Input
	// Content is a hash of a record as it was read, for the samples of a dataset that grows, or 0.
	Content
	firstFreeColumn
)

// The parts of a value of Doomed. A record that later steps leave whole does not have the second.
const (
	WillBeRejected = 1 << iota
	WillBeStored
)

// A Schema describes the records between two steps.
type Schema struct {
	// Nodes are the features, those that are not stored included, and Fields their leaves in order.
	Nodes  []Node
	Fields []Field
	// AsRead describes the same records before any was cut or anything learned. The steps outside the list go by it.
	AsRead *Schema
	// InputFields has the columns of the fields that the partition outside the list goes by.
	InputFields map[string]Column

	// Splits names those that the spec has stated so far, and Weighted those of them that were dealt by weight.
	Splits, Weighted []string
	// HasOpenSplits says that the records themselves may name more.
	HasOpenSplits bool
	// LearnedAt is where the spec first learns from train, if it has so far.
	LearnedAt *schema.Position
	// Learned has the keys under which figures have been learned.
	Learned []string

	// HasSources says that the records have the column SourceNumber.
	HasSources bool
	// RepeatedBy is the title of a step that may have given a record more than once.
	RepeatedBy string

	Origin Origin
	// Coded has the columns that can be made again from another, which is cheaper to move.
	Coded map[Column]*Coding
	// Guards and Lineages are the interests of earlier steps in the records that are rejected.
	Guards   []Guard
	Lineages []Lineage

	leaves []schema.Leaf
}

// A Node is a feature or a group, with the keys that describe its values and none that make them.
type Node struct {
	schema.Feature
	Members []Node
	Column  Column
	// MaskOf names the sibling whose elements this one describes.
	// MarksFilling says that it is 0 for just those that are filling.
	MaskOf       string
	MarksFilling bool
	// Tokens is set for a feature that holds token ids.
	Tokens *Tokens
	// Pending is set while the feature waits for what is to be learned. Its column is then as it was read.
	Pending *Pending
	// Classes is set for a label that has been learned. Names is then a column with the names of its values.
	Classes *Classes
	Names   Column
	// UnknownClass is the class of a label's values that have no other, or "".
	UnknownClass string
}

// Tokens describes a feature of token ids. Its tokenizer is there once the files are loaded.
type Tokens struct {
	Path   string
	File   []byte
	Decode func(ids []int64) []byte
	// Unknown is the id for what it has no token for, or -1.
	Unknown int64
}

// Pending is what remains to be done to a feature once its figures are known.
type Pending struct {
	// Asked is the feature as the spec has it.
	Asked schema.Feature
	// Pad is the value that fills it, if any, and IsForGroup says that this is one for all the features of a group.
	Pad        string
	IsForGroup bool
	// Classes is set for a label that takes those which an earlier step has learned.
	Classes *Classes
	// Remainders is set for buckets of what may be large integers. It has the values of [schema.Feature.Remainder].
	Remainders Column
}

// Classes are those of a learned label.
type Classes struct {
	// Key is the one that they have in learned.json.
	Key string

	Names func(context.Context, Notes) ([]string, error)
}

// A Field is a feature that holds values.
type Field struct {
	schema.Leaf
	Column Column
	Node   *Node
}

// A Coding says how a column of scalars follows from one of integers. Its functions work once the files are loaded.
type Coding struct {
	Codes Column
	// Append adds the values for some codes, and Largest returns how many bytes one may take.
	Append  func(values *batch.Column, codes []int64)
	Largest func() int
}

// NewSchema returns that of records without features, in the given splits.
func NewSchema(splits []string) *Schema {
	s := &Schema{Splits: splits, leaves: slices.Repeat([]schema.Leaf{batch.Scalar(schema.Int64)}, int(firstFreeColumn))}
	s.leaves[Raw] = batch.Scalar(schema.Bytes)
	return s
}

// Clone returns a schema that a step may change.
func (s *Schema) Clone() *Schema {
	clone := *s
	clone.leaves = slices.Clone(s.leaves)
	clone.Splits = slices.Clip(s.Splits)
	clone.Weighted = slices.Clip(s.Weighted)
	clone.Learned = slices.Clip(s.Learned)
	clone.Guards = slices.Clip(s.Guards)
	clone.Lineages = slices.Clip(s.Lineages)
	return &clone
}

// NewColumn adds one that no feature has yet.
func (s *Schema) NewColumn(leaf schema.Leaf) Column {
	s.leaves = append(s.leaves, leaf)
	return Column(len(s.leaves) - 1)
}

// NewInts adds a column with an integer for each record.
func (s *Schema) NewInts() Column { return s.NewColumn(batch.Scalar(schema.Int64)) }

// Columns returns how many there have been so far.
func (s *Schema) Columns() int { return len(s.leaves) }

// Leaf describes a column.
func (s *Schema) Leaf(c Column) schema.Leaf { return s.leaves[c] }

// Leaves describes some columns.
func (s *Schema) Leaves(columns []Column) []schema.Leaf {
	leaves := make([]schema.Leaf, len(columns))
	for i, c := range columns {
		leaves[i] = s.leaves[c]
	}
	return leaves
}

// SetNodes gives the schema its features, and describes their columns anew.
func (s *Schema) SetNodes(nodes []Node) {
	s.Nodes, s.Fields = nodes, nil
	leaves := schema.LeavesOf(FeaturesOf(nodes)...)
	Walk(nodes, func(n *Node) {
		leaf := leaves[len(s.Fields)]
		switch {
		case n.Pending != nil:
			leaf = s.leaves[n.Column]
		case n.Classes != nil:
			s.leaves[n.Names] = leaf
			leaf.DType = schema.Int64
		}
		s.leaves[n.Column] = leaf
		s.Fields = append(s.Fields, Field{leaf, n.Column, n})
	})
}

// Seen returns the schema as expressions and keys see it, in which a learned label is its name.
func (s *Schema) Seen() *Schema {
	seen := s.Clone()
	seen.SetNodes(Map(s.Nodes, func(n Node) (Node, bool) {
		if n.Classes != nil {
			n.Column, n.Classes = n.Names, nil
		}
		return n, true
	}))
	return seen
}

// Stored returns the schema without the features that are not stored.
func (s *Schema) Stored() *Schema {
	stored := s.Clone()
	stored.SetNodes(Map(s.Nodes, func(n Node) (Node, bool) { return n, !n.Unstored }))
	return stored
}

// Features returns those of the nodes.
func (s *Schema) Features() []schema.Feature { return FeaturesOf(s.Nodes) }

// FeaturesWithNames is Features once the labels have been learned.
func (s *Schema) FeaturesWithNames(ctx context.Context, notes Notes) ([]schema.Feature, error) {
	var failure error
	nodes := Map(s.Nodes, func(n Node) (Node, bool) {
		if n.Classes != nil && failure == nil {
			n.Feature.Names, failure = n.Classes.Names(ctx, notes)
		}
		return n, true
	})
	return FeaturesOf(nodes), failure
}

// ColumnsOf returns those of some fields.
func ColumnsOf(fields []Field) []Column {
	columns := make([]Column, len(fields))
	for i, f := range fields {
		columns[i] = f.Column
	}
	return columns
}

// AllColumns returns the field's column and, for a learned label, that of its names.
func (f Field) AllColumns() []Column {
	if f.Node.Classes != nil {
		return []Column{f.Column, f.Node.Names}
	}
	return []Column{f.Column}
}
