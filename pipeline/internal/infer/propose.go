package infer

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/internal/values"
)

// A proposal is a feature, and what the user should know about it.
type proposal struct {
	schema.Feature
	members []proposal
	comment string
	// isLeftOut prints it as a comment, since it would not build without a decision.
	isLeftOut bool
}

func anyKept(features []proposal) bool {
	return slices.ContainsFunc(features, func(f proposal) bool { return !f.isLeftOut })
}

func keepAll(features []proposal) {
	for i := range features {
		features[i].isLeftOut = false
		features[i].comment = strings.Replace(features[i].comment, "left out: ", "", 1)
		keepAll(features[i].members)
	}
}

// keyField takes a row's key under input.orient.
const keyField = "_key"

// proposalsOf returns the features of a dataset as they are stored.
func proposalsOf(features []schema.Feature) (all []proposal) {
	for _, f := range features {
		f.From, f.Default = nil, ""
		all = append(all, proposal{Feature: f, members: proposalsOf(f.Features)})
	}
	return all
}

// A proposer turns shapes into features.
type proposer struct {
	// isTyped is set for formats with a schema, whose values a default must not stand in for unasked.
	isTyped, isPartial bool
	// takesMedia is set where bytes are whole files, so that images and audio need not stay bytes.
	takesMedia bool
	// nullWords are the cells that mean missing in every column.
	nullWords []string
	warn      func(string)
}

// A featurePlace is where a feature stands.
type featurePlace struct {
	key        string
	inSequence bool
	// inGap says that an enclosing group inside a sequence is sometimes missing.
	inGap bool
}

func (at featurePlace) of(name string) featurePlace {
	return featurePlace{at.key + name, at.inSequence, at.inGap}
}

func (p *proposer) members(group *shape, at featurePlace) (members []proposal) {
	for _, name := range group.names {
		field := group.fields[name]
		if name == "" {
			p.warn("the field " + display.Quote(at.key) + " is left out, since it has no name")
			continue
		}
		f := p.feature(name, field, group.objects, at.of(name))
		if (name == keyField || name == "__key__") && group.fields["key"] == nil {
			f.Name, f.From = "key", []string{name}
		}
		members = append(members, f)
	}
	p.avoidSharedKeys(members, group, at)
	return members
}

func (p *proposer) note(f *proposal, at featurePlace, format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	f.comment = strings.TrimPrefix(f.comment+"; "+text, "; ")
	p.warn(fmt.Sprintf("feature %s: %s", display.Quote(at.key), text))
}

func (p *proposer) feature(name string, field *shape, parents int, at featurePlace) proposal {
	f := proposal{Feature: schema.Feature{Name: name}}
	// A hole is a null in place of one of the innermost values.
	inner, hasHoles, hasNullLists := field, false, false
	var dims []int
	a, b, conflicts := inner.conflict()
	for ; inner.has(aList) && !conflicts; a, b, conflicts = inner.conflict() {
		length := schema.Unknown
		if inner.shortest == inner.longest && inner.lists > 1 && inner.longest > 0 {
			length = inner.longest
		}
		if len(dims) > 0 && inner.nulls > 0 {
			length, hasNullLists = schema.Unknown, true
		}
		dims, inner = append(dims, length), inner.element
		hasHoles = inner.nulls > 0
	}
	present := field.values
	switch isOdd := inner.has(anOddity) || inner.isNegative && inner.needsUint64; {
	case conflicts || isOdd || inner.isMap(at.inSequence || len(dims) > 0):
		f.keepAsText(field)
		dims, hasHoles, hasNullLists = nil, false, false
		if conflicts {
			p.noteConflict(&f, at, inner, a, b)
		} else if isOdd {
			p.note(&f, at, "kept as text, since no dtype holds the value at %s", cmp.Or(inner.first[anOddity], inner.first[anInteger]))
		}
	case hasHoles && hasNullLists:
		f.keepAsText(field)
		dims, hasHoles, hasNullLists = nil, false, false
		p.note(&f, at, "kept as text, since nulls stand for both lists and values, and no one default fits both")
	case inner.isFileStruct():
		f.becomeMedia(inner.fields["bytes"])
	case inner.has(anObject):
		f.SequenceRank, dims = len(dims), nil
		inSequence := at.inSequence || f.SequenceRank > 0
		inGap := f.SequenceRank == 0 && at.inSequence && (at.inGap || present < parents)
		f.members = p.members(inner, featurePlace{at.key + "/", inSequence, inGap})
		f.isLeftOut = !anyKept(f.members)
		if inGap {
			return f
		}
	default:
		p.scalar(&f, inner, at)
	}
	if f.DType == schema.String && len(dims) == 0 {
		for word, count := range field.nullWords {
			if !slices.Contains(p.nullWords, word) {
				present += count
			}
		}
	}
	isMissing := present < parents || at.inGap
	if isMissing && len(dims) > 0 && (at.inSequence || f.Type != "") {
		dims[0] = schema.Unknown
	}
	f.setShape(dims)
	if hasNullLists {
		f.Default = "[]"
		p.note(&f, at, "an inner list is sometimes null, where an empty one stands in for it")
		return f
	}
	p.fillGaps(&f, at, isMissing, hasHoles)
	return f
}

func (p *proposer) noteConflict(f *proposal, at featurePlace, s *shape, a, b kind) {
	text := fmt.Sprintf("%s at %s, but %s at %s", kindNames[a], s.first[a], kindNames[b], s.first[b])
	if s.hasUnclearMark {
		text += "; input.decimal may settle that"
	}
	p.note(f, at, "kept as text: %s", text)
}

// keepAsText takes any value: a cell as it stands, and anything else as JSON.
func (f *proposal) keepAsText(field *shape) {
	if field.isCell {
		f.DType = schema.String
	} else {
		f.Type = schema.JSON
	}
}

// setShape makes every dimension up to the last that varies a sequence, which TFDS can load.
func (f *proposal) setShape(dims []int) {
	for i, length := range dims {
		if length == schema.Unknown || f.Type != "" {
			f.SequenceRank = i + 1
		}
	}
	if f.SequenceRank < len(dims) {
		f.Shape = append(slices.Repeat([]int{schema.Unknown}, f.SequenceRank), dims[f.SequenceRank:]...)
	}
}

func (p *proposer) fillGaps(f *proposal, at featurePlace, isMissing, hasHoles bool) {
	filler := "0"
	switch {
	case f.DType == schema.Bool:
		filler = "false"
	case f.Type == schema.JSON:
		filler = "null"
	case f.DType.IsBytes():
		filler = `""`
	case f.DType.IsFloat():
		filler = "NaN"
	}
	// TFDS cannot load an encoded feature that is optional.
	f.Optional = isMissing && !at.inSequence && f.Encoding == ""
	switch {
	case hasHoles || isMissing && at.inSequence && p.isTyped:
		f.isLeftOut = true
		if f.members == nil {
			f.Default = filler
		}
		p.note(f, at, "left out: a list holds nulls, which an Example cannot; a default would stand in for them")
	case f.Optional && f.SequenceRank == 0 && (f.Type == schema.Timestamp || f.DType.Bits() > 0 && f.DType != schema.Bool):
		lowest := "the dtype's lowest value"
		if f.DType.IsFloat() {
			lowest = map[schema.DType]string{schema.Float16: "-65504", schema.Float32: "-3.4e38"}[f.DType]
		}
		p.note(f, at, "where it is missing TFDS fills in %s, which can ruin training; a default would replace that", lowest)
	case !isMissing || f.Optional:
	case f.SequenceRank > 0:
		f.Default = "[]"
	case f.Type == schema.JSON:
		f.Default = filler
	case !at.inSequence:
		f.Default = filler
		p.note(f, at, "sometimes missing, where %s stands in for it", filler)
	default:
		f.Default = filler
		p.note(f, at, "sometimes missing inside a list, where %s stands in for it", filler)
	}
}

func (p *proposer) scalar(f *proposal, s *shape, at featurePlace) {
	switch {
	case p.takesMedia && s.isMedia():
		f.becomeMedia(s)
	case s.has(someBytes):
		f.DType = schema.Bytes
		if m := &s.media; m.images > 0 || m.videos > 0 || m.compressed > 0 || len(m.sounds) > 0 {
			kind := s.mediaFeature("").Type
			f.comment = fmt.Sprintf("these are files of the type %s: type: %[1]s decodes them", kind)
			if kind == schema.Image {
				f.comment = "these are images: type: image lets TFDS decode them"
			}
		}
	case s.has(aTime):
		f.Type, f.Unit = schema.Timestamp, s.unit.String()
	case s.has(aString) && !s.notTime && s.values > 0 && !p.isTyped:
		f.Type, f.Unit = schema.Timestamp, s.unit.String()
		if p.isPartial && s.unit > values.Days {
			f.Unit = max(s.unit, values.Microseconds).String() // later records may be finer
		}
	case s.has(aString):
		f.DType = schema.String
		switch {
		case len(s.dateLayouts) > 0:
			f.comment = dateHint(s.dateLayouts)
		case s.hasUnclearMark:
			p.note(f, at, "kept as text, since its numbers read two ways; input.decimal settles that")
		case !s.notInteger && s.values > 0:
			f.comment = "these are whole numbers: int64 would read them"
		case !s.notBase64 && s.looksEncoded:
			f.comment = "this looks like base64: {dtype: bytes, parse: base64} would decode it"
		default:
			f.comment = s.use.hint()
		}
	case s.has(aFloat):
		p.float(f, s, at)
	case s.has(anInteger):
		f.DType = schema.DType(fmt.Sprint("int", cmp.Or(s.width, 64)))
		if s.isUnsigned || s.needsUint64 {
			f.DType = "u" + f.DType
		}
	case s.has(aBool):
		f.DType = schema.Bool
	default:
		f.DType, f.comment = schema.String, "no value was seen, so the dtype is a guess"
	}
}

// float proposes float32 for doubles too: an Example holds no more, unless a feature is stored as bytes.
func (p *proposer) float(f *proposal, s *shape, at featurePlace) {
	const exact = "{dtype: float64, encoding: bytes}"
	f.DType = schema.Float32
	switch {
	case s.tooLarge != "":
		f.DType, f.Encoding = schema.Float64, schema.RawBytes
		p.note(f, at, "stored as bytes, since %s is too large for float32", s.tooLarge)
	case s.inexact != "":
		p.note(f, at, "float32 loses digits of %s; %s keeps them", s.inexact, exact)
	case s.width == 64:
		f.comment = "the file has doubles: " + exact + " would keep every digit"
	case s.width == 16:
		f.DType = schema.Float16
	}
}

// sharedNullWords returns the words that mean missing among numbers, if any is unusual or stands in a column of text too.
func sharedNullWords(root *shape) []string {
	amongNumbers, amongText := map[string]bool{}, map[string]bool{}
	for _, field := range root.fields {
		for word := range field.nullWords {
			if word != "" && field.has(aString) && field.notTime {
				amongText[word] = true
			} else if word != "" {
				amongNumbers[word] = true
			}
		}
	}
	if words := slices.Sorted(maps.Keys(amongNumbers)); slices.ContainsFunc(words, func(word string) bool { return amongText[word] || slices.Contains(otherNullWords, word) }) {
		return words
	}
	return nil
}
