package infer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/recordmill/recordmill/internal/values"
)

// A kind is what a value turned out to be.
type kind int

const (
	aBool kind = iota
	anInteger
	aFloat
	aTime
	aString
	someBytes
	aList
	anObject
	// anOddity is what only JSON text can hold: a number beyond 64 bits, or nesting without end.
	anOddity
	kinds
)

var kindNames = [kinds]string{"a bool", "a number", "a number", "a time", "a string", "bytes", "a list", "an object", "a value too large or deep"}

// A shape is all that was seen at one place in the records.
type shape struct {
	// values counts what was not null, and first holds where each kind was first seen.
	values, nulls int
	first         [kinds]string

	isNegative, isUnsigned, needsUint64 bool
	// width is that of a typed format's numbers.
	width uint8
	// inexact is the first number that float32 would not give back, and tooLarge the first that it would make infinite.
	inexact, tooLarge string
	unit              values.Unit

	// notTime, notBase64 and the like are set once a string rules that out.
	notTime, notBase64, notInteger, looksEncoded bool
	// example is the first short string.
	example       string
	use           stringUse
	media         seenMedia
	notMedia      int
	firstNotMedia string
	// dateLayouts is nil before the first string.
	dateLayouts []dateLayout
	// isCell is set for a column of a table, and nullWords counts its cells such as NA.
	isCell, hasUnclearMark bool
	nullWords              map[string]int

	lists, shortest, longest int
	element                  *shape

	objects int
	names   []string
	fields  map[string]*shape
	// lastMember is where the object being read has this field for the last time.
	lastMember int
}

// Past these, an object is taken for a map or a tree rather than a group.
const (
	maxFields = 10_000
	maxDepth  = 16
)

func (s *shape) has(k kind) bool { return s.first[k] != "" }

func (s *shape) field(name string) *shape {
	if s.fields[name] == nil {
		if s.fields == nil {
			s.fields = map[string]*shape{}
		}
		s.fields[name], s.names = new(shape), append(s.names, name)
	}
	return s.fields[name]
}

func (s *shape) inner() *shape {
	if s.element == nil {
		s.element = new(shape)
	}
	return s.element
}

// seen returns how many records had the field at all.
func (s *shape) seen() int {
	n := s.values + s.nulls
	for _, count := range s.nullWords {
		n += count
	}
	return n
}

// conflict returns two kinds of value that no one dtype holds.
func (s *shape) conflict() (a, b kind, found bool) {
	family := func(k kind) kind {
		return cmp.Or(map[kind]kind{aFloat: anInteger, someBytes: aString}[k], k)
	}
	for a = range kinds {
		for b = a + 1; s.has(a) && b < kinds; b++ {
			if s.has(b) && family(a) != family(b) {
				return a, b, true
			}
		}
	}
	return 0, 0, false
}

// isMap reports an object whose keys are data, or differ from one object to the next.
func (s *shape) isMap(inSequence bool) bool {
	shared := slices.ContainsFunc(s.names, func(name string) bool { return s.fields[name].seen() >= s.objects })
	return s.has(anObject) && (len(s.names) == 0 || !shared && (inSequence || len(s.names) > 100))
}

// A dateLayout is a way to write a date that does not begin with the year. Since
// 01/02/2026 reads two ways, it is only ever a hint.
type dateLayout struct {
	strptime, unit, goLayout string
}

var dateLayouts = sync.OnceValue(func() (layouts []dateLayout) {
	for _, day := range []string{"%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y"} {
		for _, layout := range []dateLayout{{strptime: day, unit: "days"}, {strptime: day + " %H:%M", unit: "s"}, {strptime: day + " %H:%M:%S", unit: "s"}} {
			translated, _ := values.GoLayouts(layout.strptime) // these are all valid
			layout.goLayout = translated[0]
			layouts = append(layouts, layout)
		}
	}
	return layouts
})

// noteDate keeps the layouts that read every string so far.
func (s *shape) noteDate(text []byte) {
	if s.dateLayouts == nil {
		s.dateLayouts = slices.Clone(dateLayouts())
	}
	s.dateLayouts = slices.DeleteFunc(s.dateLayouts, func(layout dateLayout) bool {
		moment, err := time.Parse(layout.goLayout, strings.TrimSpace(string(text)))
		return err != nil || moment.Nanosecond() != 0
	})
}

func dateHint(layouts []dateLayout) string {
	hint := fmt.Sprintf("these look like dates: {type: timestamp, unit: %s, layout: '%s'} would read them", layouts[0].unit, layouts[0].strptime)
	if len(layouts) > 1 {
		hint += fmt.Sprintf(", or '%s' if the month comes first", layouts[1].strptime)
	}
	return hint
}
