package schema

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/address"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/internal/values"
)

// isOneValue notes a problem unless the node is.
func (d *Decoder) isOneValue(n *yaml.Node) bool {
	switch {
	case n.Kind == yaml.SequenceNode:
		d.Problem(n, "%s takes one value here, and this is a list", d.key)
	case n.Kind == yaml.MappingNode:
		d.Problem(n, "%s takes a plain value here, and this is a mapping; text that holds a colon or begins with { needs quotes", d.key)
	case isNull(n) && n.Value == "":
		d.Problem(n, "%s has no value; give it one, or leave it out", d.key)
	default:
		return true
	}
	return false
}

// Text reads one value as text.
func (d *Decoder) Text(n *yaml.Node) string {
	if isNull(n) && n.Value != "" {
		d.Problem(n, "%s cannot be null; leave the key out, or write %s for the word itself", d.key, display.Quote(n.Value))
	}
	return d.word(n)
}

// word reads text that the data may hold, where a bare null can only mean those letters.
func (d *Decoder) word(n *yaml.Node) string {
	d.isOneValue(n)
	return n.Value
}

// Texts reads one text, or a list of them.
func (d *Decoder) Texts(n *yaml.Node) []string { return d.list(n, d.Text) }

func (d *Decoder) list(n *yaml.Node, read func(*yaml.Node) string) []string {
	texts := []string{}
	for _, item := range d.items(n) {
		texts = append(texts, read(item))
	}
	return texts
}

// Flag reads true or false.
func (d *Decoder) Flag(n *yaml.Node) bool {
	value, ok := values.ParseBool([]byte(n.Value), true)
	if d.isOneValue(n) && !ok {
		d.Problem(n, "want true or false, got %s", display.Quote(n.Value))
	}
	return value
}

func (d *Decoder) integer(n *yaml.Node, least, most int64) int64 {
	if !d.isOneValue(n) {
		return max(least, 0)
	}
	value, err := strconv.ParseInt(n.Value, 10, 64)
	if err != nil || value < least || value > most {
		d.Problem(n, "want a whole number from %d to %d, got %s", least, most, display.Quote(n.Value))
		return max(least, 0)
	}
	return value
}

// Choice reads one of the known words, and gives "" for any other.
func (d *Decoder) Choice(n *yaml.Node, what string, known ...string) string {
	if !d.isOneValue(n) {
		return ""
	}
	if problem := NotOneOf(what, n.Value, known); problem != "" {
		d.Problem(n, "%s", problem)
		return ""
	}
	return n.Value
}

var variablePattern = regexp.MustCompile(`\$\{(\w+)\}`)

// filledIn reads text and fills in its variables.
func (d *Decoder) filledIn(n *yaml.Node) string {
	return variablePattern.ReplaceAllStringFunc(d.Text(n), func(reference string) string {
		return d.variable(reference, d.position(n))
	})
}

func (d *Decoder) path(n *yaml.Node) string { return d.checkedPath(n, d.filledIn(n)) }

func (d *Decoder) checkedPath(n *yaml.Node, path string) string {
	if err := storage.CheckScheme(path); err != nil {
		d.Problem(n, "%v", err)
	}
	return path
}

// resolvedPath reads a path that is relative to the spec's file.
func (d *Decoder) resolvedPath(n *yaml.Node) string {
	return storage.Resolve(storage.Dir(d.file), d.path(n))
}

func (d *Decoder) paths(n *yaml.Node) (paths []string) {
	for _, item := range d.items(n) {
		if path := d.filledIn(item); address.IsTopic(path) {
			paths = append(paths, path)
		} else {
			paths = append(paths, d.checkedPath(item, path))
		}
	}
	if len(paths) == 0 {
		d.Problem(n, "want at least one file, folder or glob")
	}
	return paths
}

var jsonNumberPattern = regexp.MustCompile(`^-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?$`)

// appendJSON appends any value as JSON text.
func (d *Decoder) appendJSON(dst []byte, n *yaml.Node) []byte {
	defer d.nest()()
	switch n.Kind {
	case yaml.SequenceNode:
		dst = append(dst, '[')
		for i, item := range d.items(n) {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = d.appendJSON(dst, item)
		}
		return append(dst, ']')
	case yaml.MappingNode:
		dst = append(dst, '{')
		for i, p := range d.pairs(n, "the value") {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = values.AppendString(dst, []byte(p.key.Value))
			dst = d.appendJSON(append(dst, ':'), p.value)
		}
		return append(dst, '}')
	}
	var truth bool
	var number float64
	switch {
	case isNull(n):
		return append(dst, "null"...)
	case n.Tag == "!!bool" && n.Decode(&truth) == nil:
		return strconv.AppendBool(dst, truth)
	case n.Tag != "!!str" && jsonNumberPattern.MatchString(n.Value):
		return append(dst, n.Value...)
	case n.Tag == "!!float" && n.Decode(&number) == nil:
		return values.AppendFloat(dst, number, 64)
	}
	return values.AppendString(dst, []byte(n.Value))
}

var (
	sizePattern = regexp.MustCompile(`^([0-9]+(?:\.[0-9]+)?) ?([a-z]*)$`)
	sizeUnits   = map[string]float64{
		"": 1, "b": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12, "kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30, "tib": 1 << 40,
	}
)

// ParseSize reads a positive number of bytes, such as "1000", "100MB" or "1.5GiB".
func ParseSize(text string) (int64, error) {
	if parts := sizePattern.FindStringSubmatch(strings.ToLower(text)); parts != nil {
		number, _ := strconv.ParseFloat(parts[1], 64)
		if size := number * sizeUnits[parts[2]]; size >= 1 && size < 1<<62 {
			return int64(size), nil
		}
	}
	return 0, fmt.Errorf("want a size such as 256MiB or 100MB, got %s", display.Quote(text))
}
