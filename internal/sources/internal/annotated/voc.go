package annotated

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"io"
	"strings"

	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/internal/values"
)

type vocFile struct {
	XMLName xml.Name    `xml:"annotation"`
	Width   string      `xml:"size>width"`
	Height  string      `xml:"size>height"`
	Objects []vocObject `xml:"object"`
}

type vocObject struct {
	Name      string `xml:"name"`
	Pose      string `xml:"pose"`
	Truncated string `xml:"truncated"`
	Difficult string `xml:"difficult"`
	Occluded  string `xml:"occluded"`
	XMin      string `xml:"bndbox>xmin"`
	YMin      string `xml:"bndbox>ymin"`
	XMax      string `xml:"bndbox>xmax"`
	YMax      string `xml:"bndbox>ymax"`
}

// VOC is an XML file with the image's size and its objects, whose boxes are in pixels.
func VOC(text []byte, tape *values.Tape) error {
	var file vocFile
	decoder := xml.NewDecoder(bytes.NewReader(text))
	decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	if err := decoder.Decode(&file); err != nil {
		return fmt.Errorf("the file is no annotation of Pascal VOC: %s", display.Excerpt(err.Error()))
	}
	member := func(key, value string, write func(*values.Tape, string)) {
		value = strings.TrimSpace(value)
		if value != "" {
			tape.Key(key)
			write(tape, value)
		}
	}
	word := func(tape *values.Tape, text string) { tape.String(values.View(text)) }
	member("width", file.Width, number)
	member("height", file.Height, number)
	tape.Key("objects")
	tape.BeginList()
	for _, object := range file.Objects {
		tape.BeginObject()
		member("name", object.Name, word)
		member("pose", object.Pose, word)
		member("truncated", object.Truncated, number)
		member("difficult", object.Difficult, number)
		member("occluded", object.Occluded, number)
		tape.Key("bbox")
		tape.BeginList()
		for _, side := range []string{object.XMin, object.YMin, object.XMax, object.YMax} {
			number(tape, strings.TrimSpace(side))
		}
		tape.End()
		tape.End()
	}
	tape.End()
	return nil
}
