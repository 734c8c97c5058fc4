package jsonstream

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/recordmill/recordmill/internal/display"
	"github.com/recordmill/recordmill/internal/feed"
	"github.com/recordmill/recordmill/internal/jsonscan"
	"github.com/recordmill/recordmill/internal/values"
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
			wanted = c.options.Wants(list, key)
		}
		c.wanted[[2]string{list, key}] = wanted
	}
	return wanted
}
