package record

import (
	"bytes"
	"strconv"
	"strings"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/columns/textset"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/internal/values"
)

const unlabelled = -1

// labels finds a class by its name or by the data's own id.
type labels struct {
	byName *textset.Set
	byID   map[string]int64
	count  int64
	// storedNames are those of the dataset that is being read, if it numbers them otherwise.
	storedNames []string
	// hasNumerals says that some name could be taken for an index, and hasSpaces that some name or id has white space around it.
	hasNumerals, hasSpaces bool
}

func newLabels(f *schema.Feature) *labels {
	c := &labels{byName: textset.WithRoom(len(f.Names)), count: int64(max(len(f.Names), f.NumClasses))}
	for i, name := range f.Names {
		c.byName.Add(values.View(name))
		c.hasNumerals = c.hasNumerals || values.IsNumber([]byte(name)) && name != strconv.Itoa(i)
		c.hasSpaces = c.hasSpaces || strings.TrimSpace(name) != name
	}
	if f.IDs != nil {
		c.byID = make(map[string]int64, len(f.IDs))
		for _, id := range f.IDs {
			c.byID[id.ID] = c.indexOf(id.Name)
			c.hasSpaces = c.hasSpaces || strings.TrimSpace(id.ID) != id.ID
		}
	}
	return c
}

func (c *labels) indexOf(name string) int64 { return int64(c.byName.Find(values.View(name))) }

// named looks text up as an id, then as a name.
func (c *labels) named(text []byte) (index int64, ok bool) {
	if c.byID != nil {
		if index, ok = c.byID[string(text)]; ok {
			return index, true
		}
	}
	index = int64(c.byName.Find(text))
	return max(index, 0), index >= 0
}

// putName takes any plain value as a class's name.
func (c *Converter) putName(l *column) *Error {
	switch t := &c.token; t.Kind {
	case values.List, values.Object:
		return l.wrongType("a class's name", t.Kind)
	case values.Cell:
		l.putBytes(bytes.TrimSpace(t.Text))
	case values.String, values.Bytes:
		l.putBytes(t.Text)
	case values.Bool:
		l.putBytes(strconv.AppendBool(c.scratch[:0], t.Bits != 0))
	default:
		if l.namesByIndex != nil {
			return c.putStoredName(l)
		}
		return c.putKey(l)
	}
	return nil
}

// putStoredName takes an index into the classes of the dataset that is being read.
func (c *Converter) putStoredName(l *column) *Error {
	index, negative, fault := c.wholeNumber(l)
	switch {
	case fault != nil:
		return fault
	case !negative && index < uint64(len(l.namesByIndex)):
		l.putBytes([]byte(l.namesByIndex[index]))
	case l.IsScalar && l.feature.Optional:
		l.absent = true
	case l.feature.Default == `""`: // this is how "default: -1" is read in a list
		l.putBytes(nil)
	default:
		return l.fault(kindLabel, "the input's label has no class, so it has no name to learn; set default: -1")
	}
	return nil
}

func (c *Converter) putLabel(l *column) *Error {
	fault := c.putKnownLabel(l)
	if kind := c.token.Kind; fault == nil || l.feature.Unknown == "" || kind == values.List || kind == values.Object {
		return fault
	}
	l.putInt(l.labels.indexOf(l.feature.Unknown))
	c.noteChange(l, batch.Unknown)
	return nil
}

func (c *Converter) putKnownLabel(l *column) *Error {
	classes, t := l.labels, &c.token
	var name []byte
	switch t.Kind {
	case values.Cell:
		name = bytes.TrimSpace(t.Text)
	case values.String, values.Bytes:
		name = t.Text
	}
	if index, ok := classes.named(name); ok {
		l.putInt(index)
		return nil
	}
	magnitude, negative, fault := c.wholeNumber(l)
	index, ok := int64(magnitude), !negative && magnitude < uint64(classes.count)
	switch {
	case fault != nil && l.feature.Unknown != "":
		return fault
	case fault != nil && name != nil:
		return l.fault(kindLabel, "no class has this name%s", display.Suggest(string(name), l.feature.Names))
	case fault != nil:
		return fault
	case classes.byID != nil:
		c.scratch = strconv.AppendUint(append(c.scratch[:0], "-"[:bit(negative)]...), magnitude, 10)
		index, ok = classes.byID[string(c.scratch)]
	case classes.hasNumerals && !negative:
		return l.fault(kindLabel, "some classes are named by numbers, so this could be a name or an index; give names as a map from the data's numbers")
	}
	switch {
	case ok:
		l.putInt(index)
	case negative && magnitude == 1:
		l.putInt(unlabelled)
	case !negative && magnitude < uint64(len(classes.storedNames)):
		return l.fault(kindLabel, "the input's class %s is not among the names", display.Quote(classes.storedNames[magnitude]))
	case classes.byID != nil:
		return l.fault(kindLabel, "names has no class for this id")
	default:
		return l.fault(kindLabel, "want a class from 0 to %d, or -1 for none", classes.count-1)
	}
	return nil
}
