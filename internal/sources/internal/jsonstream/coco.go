package jsonstream

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/recordmill/recordmill/internal/sources/feed"
	"github.com/recordmill/recordmill/internal/support/display"
)

// coco holds a whole file's entries, since an image's annotations may stand anywhere in it.
type coco struct {
	*stream
	options feed.Options
	// records holds the images and then the annotations that belong to none.
	records     []entry
	annotations map[string][]entry
	categories  map[string][]byte
	wanted      map[[2]string]bool
	members     []byte
}

// OpenCOCO reads a file in COCO's layout as a record an image: the image's own
// fields, and "annotations", each of which also gets the name of its "category".
func OpenCOCO(r io.Reader, options feed.Options) (feed.Reader, error) {
	c := &coco{stream: newStream(r), options: options, annotations: map[string][]entry{}, categories: map[string][]byte{}, wanted: map[[2]string]bool{}}
	if c.peek() >= 0 {
		c.readDocument()
	}
	c.join()
	return c, c.err
}

var (
	errSameImage = errors.New("an earlier image has the same id")
	errNoImage   = errors.New("no image has the annotation's image_id")
)

// join marks the entries that cannot be joined, so that none is dropped silently.
func (c *coco) join() {
	seen, images := make(map[string]bool, len(c.records)), len(c.records)
	for i := range c.records {
		if image := &c.records[i]; image.fault == nil && seen[image.id] {
			image.fault = errSameImage
		} else if image.fault == nil {
			seen[image.id] = true
		}
	}
	for id, annotations := range c.annotations {
		for i := 0; i < len(annotations) && !seen[id]; i++ {
			orphan := annotations[i]
			if orphan.fault == nil {
				orphan.fault = fmt.Errorf("%w, %s", errNoImage, display.Excerpt(id))
			}
			c.records = append(c.records, orphan)
		}
	}
	slices.SortFunc(c.records[images:], func(a, b entry) int { return int(a.at.Key - b.at.Key) })
}

// imagesPerChunk is small because each may name an image file to be read.
const imagesPerChunk = 16

func (c *coco) Next(w *feed.Workspace) (feed.Chunk, error) {
	batch := c.records[:min(len(c.records), imagesPerChunk)]
	c.records = c.records[len(batch):]
	if len(batch) == 0 {
		return nil, io.EOF
	}
	return func(sink feed.Sink) (int64, error) {
		text := feed.StateOf[[]byte](w)
		for i, more := 0, true; more && i < len(batch); i++ {
			if e := batch[i]; e.fault != nil {
				more = sink.Reject(e.at, closeWith(append([]byte{'{'}, e.members...), '}'), e.fault)
			} else {
				*text = c.appendRecord((*text)[:0], e)
				more = sink.JSON(e.at, *text)
			}
		}
		return 0, nil
	}, nil
}

func (c *coco) appendRecord(dst []byte, image entry) []byte {
	dst = append(append(append(dst, '{'), image.members...), `"annotations":[`...)
	for _, a := range c.annotations[image.id] {
		dst = append(append(append(dst, '{'), c.categories[a.category]...), a.members...)
		dst = append(closeWith(dst, '}'), ',')
	}
	return append(closeWith(dst, ']'), '}')
}

// closeWith ends a list or object whose items each have a comma after them.
func closeWith(dst []byte, closer byte) []byte {
	return append(bytes.TrimSuffix(dst, []byte{','}), closer)
}

func (c *coco) Close() error { return nil }
