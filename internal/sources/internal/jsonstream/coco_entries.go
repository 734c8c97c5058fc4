package jsonstream

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/recordmill/recordmill/internal/sources/feed"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/internal/values/jsonscan"
)

// An entry is an image or an annotation, cut down to the fields that are read.
type entry struct {
	at feed.Place
	// members each have a comma after them.
	members []byte
	// id is the image's, and category the annotation's, as JSON text.
	id, category string
	fault        error
}

func (c *coco) readDocument() {
	if !c.accept('{') {
		c.unexpected(`an object with "images" and "annotations"`)
	}
	hasImages := false
	for i := 0; c.more(i, '}'); i++ {
		switch key := c.key(); key {
		case "images":
			hasImages = true
			c.eachEntry(key, "id", func(image entry) { c.records = append(c.records, image) })
		case "annotations":
			c.eachEntry(key, "image_id", func(a entry) { c.annotations[a.id] = append(c.annotations[a.id], a) })
		case "categories":
			c.eachEntry(key, "id", func(category entry) {
				if _, twice := c.categories[category.id]; twice || category.fault != nil {
					c.failAt(category.at, "a category needs an id of its own")
				}
				c.categories[category.id] = category.members
			})
		default:
			c.skip(c.options.MaxRecordSize)
		}
	}
	if !hasImages {
		c.failAt(feed.Place{}, `the file lacks COCO's "images"`)
	}
	if c.peek() >= 0 {
		c.unexpected("the end of the file")
	}
}

func (c *coco) eachEntry(list, idKey string, take func(entry)) {
	if !c.accept('[') {
		c.unexpected("a list")
	}
	var text []byte
	for i := 0; c.more(i, ']'); i++ {
		var at feed.Place
		text, at = c.appendValue(text[:0], c.options.MaxRecordSize)
		if c.err == nil {
			take(c.cutDown(at, text, list, idKey))
		}
	}
}

// cutDown keeps an entry's ids and wanted members. Of a category it keeps the name, as the member "category".
func (c *coco) cutDown(at feed.Place, text []byte, list, idKey string) entry {
	e, s := entry{at: at}, &c.scanner
	var token values.Token
	s.Reset(text)
	s.Next(&token)
	c.members = c.members[:0]
	for i := 0; token.Kind == values.Object; i++ {
		name, more := s.Member(i)
		if !more {
			break
		}
		key := string(name)
		value := s.Source(s.Mark())
		switch key {
		case idKey:
			e.id = idText(value)
		case "category_id":
			e.category = idText(value)
		}
		if list == "categories" && key == "name" {
			c.members = appendMember(c.members, []byte("category"), value)
		} else if list != "categories" && c.wants(list, key) {
			c.members = appendMember(c.members, []byte(key), value)
		}
		if derived, ok := derivedFields[key]; ok && list == "annotations" && c.wants(list, derived.key) {
			c.members = appendMember(c.members, []byte(derived.key), derived.of(value))
		}
	}
	if s.End() != nil {
		c.check(at, text)
	}
	e.members = slices.Clone(c.members)
	if e.id == "" {
		e.fault = fmt.Errorf("the entry has no %s: %s", display.Quote(idKey), display.Excerpt(text))
	}
	return e
}

// derivedFields give two of an annotation's fields a shape that a feature can have.
var derivedFields = map[string]struct {
	key string
	of  func(value []byte) []byte
}{"segmentation": {"polygons", polygons}, "keypoints": {"points", points}}

// polygons has none for a crowd, whose outline is a mask.
func polygons(segmentation []byte) []byte {
	if bytes.HasPrefix(segmentation, []byte("[")) {
		return segmentation
	}
	return []byte("[]")
}

// points groups a flat list of numbers in threes: x, y and whether the point is seen.
func points(keypoints []byte) []byte {
	numbers := bytes.TrimSpace(bytes.Trim(keypoints, "[]"))
	if len(numbers) == 0 || keypoints[0] != '[' || bytes.ContainsAny(numbers, `[]{"`) {
		return keypoints
	}
	var rows [][]byte
	for three := range slices.Chunk(bytes.Split(numbers, []byte(",")), 3) {
		rows = append(rows, bytes.Join(three, []byte(",")))
	}
	return slices.Concat([]byte("[["), bytes.Join(rows, []byte("],[")), []byte("]]"))
}

// idText makes 7, 7.0 and "7" one id.
func idText(value []byte) string {
	value = bytes.Trim(value, `"`)
	if magnitude, negative, err := values.ParseInteger(value); err == nil && !negative && jsonscan.IsNumber(value) {
		return fmt.Sprint(magnitude)
	}
	return string(value)
}

// wants reports whether a feature reads a key of a list's entries. An image's keys are the record's own.
func (c *coco) wants(list, key string) bool {
	wanted, known := c.wanted[[2]string{list, key}]
	if !known {
		if list == "images" {
			wanted = key != "annotations" && c.options.Wants(key)
		} else {
			// A spec that refuses unknown fields wants them all, and must not meet those that the file lacks.
			isDerived := key == "polygons" || key == "points"
			wanted = c.options.Wants(list, key) && (!isDerived || !c.options.Wants(list, ""))
		}
		c.wanted[[2]string{list, key}] = wanted
	}
	return wanted
}
