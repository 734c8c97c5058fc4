package schema

import (
	"slices"
	"strings"
	"unicode"

	"github.com/recordmill/recordmill/internal/storage/filenames"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/internal/values"
)

// checkTypeSettings checks the keys that belong to the feature's type.
func (c featureCheck) checkTypeSettings() {
	switch c.Type {
	case "":
		if c.Like != "" {
			c.checkChoice("layout", c.Layout, "xy", "xyv", "width", "height", "area")
		}
	case ClassLabel:
		c.checkClasses()
	case Image, Mask, Video:
		c.checkImage()
	case Audio:
		c.checkAudio()
	case BBox:
		c.checkChoice("layout", c.Layout, "yxyx", "xyxy", "xywh", "cxcywh")
		if c.Size != nil && len(c.Size) != 2 {
			c.problem("size", "size names two fields: [width, height]")
		}
	case Timestamp:
		c.checkChoice("epoch", c.Epoch, "unix", "excel")
		if c.Unit == "" {
			c.problem("type", "a timestamp needs a unit: %s", strings.Join(values.UnitNames, ", "))
		} else if problem := NotOneOf("unit", c.Unit, values.UnitNames); problem != "" {
			c.problem("unit", "%s", problem)
		}
		if _, err := values.GoLayouts(c.Layout); c.Layout != "" && err != nil {
			c.problem("layout", "%v", err)
		}
	}
}

func (c featureCheck) checkClasses() {
	switch {
	case c.NamesFrom != "" && (c.Names != nil || c.NumClasses > 0 || c.Learn != nil || c.Unknown != ""):
		c.problem("names_from", "names_from gives the classes and unknown, so leave those out")
	case len(c.Names) == 0 && c.NumClasses <= 0 && c.Learn == nil && c.NamesFrom == "":
		c.problem("type", "a class label needs names, names_file, names_from, num_classes or learn")
	case c.Learn != nil && (c.NumClasses > 0 || c.Names != nil && c.at["learn"].Line > 0 && max(c.at["names"].Line, c.at["names_file"].Line) > 0):
		c.problem("learn", "give learn or the classes, not both")
	case c.Unknown != "" && c.Learn == nil && !slices.Contains(c.Names, c.Unknown):
		c.problem("unknown", "unknown must be one of the names, and %s is not", display.Quote(c.Unknown))
	case c.Unknown != "" && !filenames.IsClassName(c.Unknown):
		c.problem("unknown", "the class %s must be one line with no space around it", display.Quote(c.Unknown))
	case len(c.Names) > 0 && c.NumClasses > 0 && c.NumClasses != len(c.Names):
		c.problem("num_classes", "num_classes is %d, but there are %d names", c.NumClasses, len(c.Names))
	case strings.ContainsFunc(c.key, unicode.IsControl) || strings.Contains(c.key, `\`) || len(c.key) > 200:
		c.problem("", "a class label's name becomes a file's name: at most 200 bytes, with no control character or backslash")
	}
	seen := map[string]bool{}
	for _, name := range c.Names {
		if !filenames.IsClassName(name) {
			c.problem("names", "the class %s must be one line, not empty and with no space around it", display.Quote(name))
		} else if seen[name] {
			c.problem("names", "the class %s is given twice", display.Quote(name))
		}
		seen[name] = true
	}
	for _, id := range c.IDs {
		if !seen[id.Name] {
			c.problem("names", "the id %s stands for %s, which is no class", display.Quote(id.ID), display.Quote(id.Name))
		}
	}
}
