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

func (d *decoder) text(n *yaml.Node) string {
	if isNull(n) && n.Value != "" {
		d.problem(n, "want text here; leave the key out, or write %s for the word itself", display.Quote(n.Value))
	}
	return d.word(n)
}

// word reads text that the data may hold, where a bare null can only mean those letters.
func (d *decoder) word(n *yaml.Node) string {
	if n.Kind != yaml.ScalarNode || isNull(n) && n.Value == "" {
		d.problem(n, "want text here")
	}
	return n.Value
}

func (d *decoder) texts(n *yaml.Node) []string { return d.list(n, d.text) }

func (d *decoder) list(n *yaml.Node, read func(*yaml.Node) string) []string {
	texts := []string{}
	for _, item := range d.items(n) {
		texts = append(texts, read(item))
	}
	return texts
}

func (d *decoder) flag(n *yaml.Node) bool {
	value, ok := values.ParseBool([]byte(n.Value), true)
	if !ok {
		d.problem(n, "want true or false, got %s", display.Quote(n.Value))
	}
	return value
}

func (d *decoder) integer(n *yaml.Node, least, most int64) int64 {
	value, err := strconv.ParseInt(n.Value, 10, 64)
	if err != nil || value < least || value > most {
		d.problem(n, "want a whole number from %d to %d, got %s", least, most, display.Quote(n.Value))
		return max(least, 0)
	}
	return value
}

// choice reads one of the known words, and gives "" for any other.
func (d *decoder) choice(n *yaml.Node, what string, known ...string) string {
	if problem := notOneOf(what, n.Value, known); problem != "" {
		d.problem(n, "%s", problem)
		return ""
	}
	return n.Value
}

var variablePattern = regexp.MustCompile(`\$\{(\w+)\}`)

// filledIn reads text and fills in its variables.
func (d *decoder) filledIn(n *yaml.Node) string {
	return variablePattern.ReplaceAllStringFunc(d.text(n), func(reference string) string {
		name := reference[2 : len(reference)-1]
		value, ok := d.vars[name]
		if !ok {
			d.problem(n, "%s has no value; give it with --var %s=value", reference, name)
		}
		return value
	})
}

func (d *decoder) path(n *yaml.Node) string { return d.checkedPath(n, d.filledIn(n)) }

func (d *decoder) checkedPath(n *yaml.Node, path string) string {
	if err := storage.CheckScheme(path); err != nil {
		d.problem(n, "%v", err)
	}
	return path
}

// resolvedPath reads a path that is relative to the spec's file.
func (d *decoder) resolvedPath(n *yaml.Node) string {
	return storage.Resolve(storage.Dir(d.file), d.path(n))
}

func (d *decoder) paths(n *yaml.Node) (paths []string) {
	for _, item := range d.items(n) {
		if path := d.filledIn(item); address.IsTopic(path) {
			paths = append(paths, path)
		} else {
			paths = append(paths, d.checkedPath(item, path))
		}
	}
	if len(paths) == 0 {
		d.problem(n, "want at least one file, folder or glob")
	}
	return paths
}

var jsonNumberPattern = regexp.MustCompile(`^-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?$`)

// appendJSON appends any value as JSON text.
func (d *decoder) appendJSON(dst []byte, n *yaml.Node) []byte {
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
