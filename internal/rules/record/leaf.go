package record

import (
	"math"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/schema"
)

// A class is the set of rules by which a leaf takes a value.
type class uint8

const (
	integer class = iota
	boolean
	float
	byteString
	label
	timestamp
	boxSide
	fileContent
	jsonText
	partitionKey
	// learnedName is a label whose classes are not known yet.
	learnedName
	// floatRemainder is what a float64 loses of a number.
	floatRemainder
)

var typeClasses = map[schema.Type]class{
	schema.Text: byteString, schema.ClassLabel: label, schema.BBox: boxSide, schema.Image: fileContent,
	schema.File: fileContent, schema.Audio: fileContent, schema.JSON: jsonText, schema.Timestamp: timestamp,
	schema.Mask: fileContent, schema.Video: fileContent,
}

// A leaf is a feature that holds values, with the rules by which it takes them.
type leaf struct {
	*node
	schema.Leaf
	class     class
	isEncoded bool
	// width is as in batch.Column.
	width uint8
	// flip is the top bit for uint64, whose values it puts in signed order.
	flip int64
	// least and most bound an integer, flipped.
	least, most int64
	labels      *labels
	time        *timeRules
	// namesByIndex are the classes of the dataset that a learnedName is read from.
	namesByIndex []string
	// imageSize holds the leaves that read the width and height for a box in pixels.
	imageSize   []*leaf
	isImageSize bool
	// filler holds the default of a scalar, if it has one.
	filler *batch.Column
}

func newLeaf(n *node, spec schema.Leaf) *leaf {
	l := &leaf{node: n, Leaf: spec, isEncoded: n.feature.Encoding != "", width: batch.StoredWidth(spec)}
	bits := spec.DType.Bits()
	switch {
	case n.feature.IsRemainder():
		l.class = floatRemainder
	case spec.DType == schema.Bool:
		l.class, l.most = boolean, 1
	case spec.DType.IsFloat():
		l.class = float
	case spec.DType.IsBytes():
		l.class = byteString
	case spec.DType == schema.Uint64:
		l.flip, l.least, l.most = math.MinInt64, math.MinInt64, math.MaxInt64
	case spec.DType.IsUnsigned():
		l.most = 1<<bits - 1
	default:
		l.least = -1 << (bits - 1)
		l.most = ^l.least
	}
	if n.feature.Type != "" && !n.feature.HasSamples() {
		l.class = typeClasses[n.feature.Type]
	}
	if l.class == label && spec.DType == schema.String {
		l.class = learnedName
	} else if l.class == label {
		l.labels = newLabels(n.feature)
	} else if l.class == timestamp {
		l.time = newTimeRules(n.feature)
	}
	return l
}
