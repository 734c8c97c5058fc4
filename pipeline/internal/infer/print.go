package infer

import (
	"fmt"
	"hash/crc32"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/internal/values"
)

var (
	plainPattern = regexp.MustCompile(`^[A-Za-z_/][A-Za-z0-9_./=-]*( [A-Za-z0-9_./=()-]+)*$`)
	yamlWords    = []string{"true", "false", "null", "yes", "no", "on", "off"}
)

// scalar writes text so that YAML reads it back as that text.
func scalar(text string) string {
	if plainPattern.MatchString(text) && !slices.Contains(yamlWords, strings.ToLower(text)) {
		return text
	}
	return strconv.Quote(text)
}

func idText(id string) string {
	if values.IsNumber([]byte(id)) {
		return id
	}
	return scalar(id)
}

func list(texts []string) string {
	items := make([]string, len(texts))
	for i, text := range texts {
		items[i] = scalar(text)
	}
	return "[" + strings.Join(items, ", ") + "]"
}

func oneOrList(texts []string) string {
	if len(texts) == 1 {
		return scalar(texts[0])
	}
	return list(texts)
}

// settings returns a feature's keys and values, without its members.
func (f *proposal) settings() (pairs []string) {
	add := func(given bool, key, value string) {
		if given {
			pairs = append(pairs, key+": "+value)
		}
	}
	var dims, ids []string
	for _, length := range f.Shape {
		dims = append(dims, strings.Replace(strconv.Itoa(length), "-1", "null", 1))
	}
	for _, id := range f.IDs {
		ids = append(ids, idText(id.ID)+": "+scalar(id.Name))
	}
	add(f.DType != "", "dtype", string(f.DType))
	add(f.Type != "", "type", string(f.Type))
	add(f.Unit != "", "unit", f.Unit)
	add(f.From != nil, "from", oneOrList(f.From))
	add(f.Shape != nil, "shape", "["+strings.Join(dims, ", ")+"]")
	add(f.SequenceRank > 0, "sequence_rank", strconv.Itoa(f.SequenceRank))
	add(f.Optional, "optional", "true")
	add(f.Default != "", "default", f.Default)
	add(f.Names != nil, "names", list(f.Names))
	add(f.IDs != nil && f.Type == schema.ClassLabel, "names", "{"+strings.Join(ids, ", ")+"}")
	add(f.NumClasses > 0, "num_classes", strconv.Itoa(f.NumClasses))
	add(f.Learn != nil, "learn", "true")
	add(f.Media.Resize.Height > 0, "resize", fmt.Sprintf("{height: %d, width: %d}", f.Media.Resize.Height, f.Media.Resize.Width))
	add(f.RLDS, "rlds", "true")
	add(f.Media.SampleRate > 0, "sample_rate", strconv.Itoa(f.Media.SampleRate))
	add(f.Media.Channels > 0, "channels", strconv.Itoa(f.Media.Channels))
	add(f.Media.StoreAs != "", "store_as", f.Media.StoreAs)
	add(f.Encoding != "", "encoding", string(f.Encoding))
	add(f.Layout != "", "layout", scalar(f.Layout))
	add(f.Size != nil, "size", list(f.Size))
	add(f.Clip, "clip", "true")
	add(f.Root != "", "root", scalar(f.Root))
	return pairs
}

// longestKey is what YAML allows on one line with its value.
const longestKey = 1000

func printFeatures(b *strings.Builder, features []proposal, indent string) {
	for _, f := range features {
		if len(scalar(f.Name)) > longestKey {
			f.Name, f.From = fmt.Sprintf("%.40s_%08x", f.Name, crc32.ChecksumIEEE([]byte(f.Name))), f.InputPath()
		}
		lead, comment, pairs := indent, "", f.settings()
		if f.isLeftOut && !strings.Contains(indent, "#") {
			lead += "# "
		}
		if f.comment != "" {
			comment = "  # " + display.Escape(f.comment)
		}
		switch {
		case f.members != nil:
			fmt.Fprintf(b, "%s%s:%s\n", lead, scalar(f.Name), comment)
			for _, pair := range append(pairs, "features:") {
				fmt.Fprintf(b, "%s  %s\n", lead, pair)
			}
			printFeatures(b, f.members, lead+"    ")
		case len(pairs) == 1 && f.DType != "":
			fmt.Fprintf(b, "%s%s: %s%s\n", lead, scalar(f.Name), f.DType, comment)
		default:
			fmt.Fprintf(b, "%s%s: {%s}%s\n", lead, scalar(f.Name), strings.Join(pairs, ", "), comment)
		}
	}
}

// YAML returns the spec, reading the given splits.
func (r *Result) YAML(splits []schema.Split) string {
	var b strings.Builder
	fmt.Fprintf(&b, "# %s\nname: %s\ninput:\n", r.Sampled, scalar(r.name))
	if len(splits) == 1 && !splits[0].IsNamed {
		fmt.Fprintf(&b, "  paths: %s\n", oneOrList(splits[0].Paths))
	} else {
		b.WriteString("  splits:\n")
		for _, split := range splits {
			text := oneOrList(split.Paths)
			var fields []string
			for _, field := range slices.Sorted(maps.Keys(split.Fields)) {
				fields = append(fields, scalar(field)+": "+scalar(split.Fields[field]))
			}
			if fields != nil {
				text = fmt.Sprintf("{paths: %s, fields: {%s}}", text, strings.Join(fields, ", "))
			}
			fmt.Fprintf(&b, "    %s: %s\n", scalar(split.Name), text)
		}
	}
	line := func(given bool, key, value string) {
		if given {
			fmt.Fprintf(&b, "  %s: %s\n", key, value)
		}
	}
	in := &r.input
	line(in.Format != "", "format", in.Format)
	line(in.Records != "", "records", scalar(in.Records))
	line(in.Sheet != "", "sheet", scalar(in.Sheet))
	line(in.PerFile, "per_file", "true")
	line(in.Orient != "", "orient", in.Orient)
	line(in.Encoding != "", "encoding", in.Encoding)
	line(in.Delimiter != "", "delimiter", scalar(in.Delimiter))
	line(in.Decimal != "", "decimal", scalar(in.Decimal))
	line(in.NoQuotes, "quote", "none  # quotes stay in the values")
	line(in.BackslashEscapes, "escape", "backslash")
	line(in.Columns != nil, "columns", list(in.Columns))
	line(in.NullValues != nil, "null_values", list(in.NullValues)+"  # missing in columns of text too; without this line, text there")
	if r.isSequenceExample {
		b.WriteString("output:\n  record: sequence_example\n")
	}
	b.WriteString("features:\n")
	printFeatures(&b, r.features, "  ")
	return b.String()
}
