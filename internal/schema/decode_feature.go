package schema

import (
	"math"
	"path"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/values/textenc"
)

// Features reads a mapping of names to features.
func (d *Decoder) Features(node *yaml.Node) []Feature {
	defer d.nest()()
	features := []Feature{}
	for _, p := range d.pairs(node, "features") {
		features = append(features, d.feature(p))
	}
	return features
}

func (d *Decoder) feature(p pair) Feature {
	f := Feature{Name: p.key.Value, at: Positions{"": d.position(p.key)}}
	if p.value.Kind == yaml.ScalarNode {
		f.at["dtype"] = d.position(p.value)
		if _, isType := typeDTypes[Type(p.value.Value)]; isType {
			f.Type = Type(p.value.Value)
		} else {
			f.DType = DType(p.value.Value)
		}
		return f
	}
	d.Fields(p.value, "a feature", f.at, "", d.WithLength(&f.Length, d.withMedia(&f, d.withTokens(&f, Keys{
		"dtype":         func(n *yaml.Node) { f.DType = DType(d.Text(n)) },
		"type":          func(n *yaml.Node) { f.Type = Type(d.Text(n)) },
		"shape":         func(n *yaml.Node) { f.Shape = d.shape(n) },
		"sequence_rank": func(n *yaml.Node) { f.SequenceRank = int(d.integer(n, 0, maxRank)) },
		"optional":      func(n *yaml.Node) { f.Optional = d.Flag(n) },
		"default":       func(n *yaml.Node) { f.Default = string(d.appendJSON(nil, n)) },
		"from":          func(n *yaml.Node) { f.From = d.Texts(n) },
		"encoding": func(n *yaml.Node) {
			if word := d.Choice(n, "encoding", "none", string(RawBytes), string(Zlib)); word != "none" {
				f.Encoding = Encoding(word)
			}
		},
		"parse":       func(n *yaml.Node) { f.Base64 = d.Choice(n, "parse", "base64") != "" },
		"features":    func(n *yaml.Node) { f.Features = d.Features(n) },
		"names":       func(n *yaml.Node) { d.names(n, &f) },
		"names_file":  func(n *yaml.Node) { f.Names = d.namesFile(n) },
		"num_classes": func(n *yaml.Node) { f.NumClasses = int(d.integer(n, 1, math.MaxInt32)) },
		"root":        func(n *yaml.Node) { f.Root = d.resolvedPath(n) },
		"layout":      func(n *yaml.Node) { f.Layout = d.Text(n) },
		"like":        func(n *yaml.Node) { f.Like = d.Text(n) },
		"size":        func(n *yaml.Node) { f.Size = d.Texts(n) },
		"clip":        func(n *yaml.Node) { f.Clip = d.Flag(n) },
		"unit":        func(n *yaml.Node) { f.Unit = d.Text(n) },
		"epoch":       func(n *yaml.Node) { f.Epoch = d.Text(n) },
		"narrow":      func(n *yaml.Node) { f.Narrow = d.Flag(n) },
		"value":       func(n *yaml.Node) { f.Value = d.Expression(n) },
		"store":       func(n *yaml.Node) { f.Unstored = !d.Flag(n) },
		"separator":   func(n *yaml.Node) { f.Separator = d.Text(n) },
		"learn":       func(n *yaml.Node) { f.Learn = d.learn(n) },
		"unknown":     func(n *yaml.Node) { f.Unknown = d.word(n) },
		"fill":        func(n *yaml.Node) { f.Fill = d.Text(n) },
		"scale":       func(n *yaml.Node) { d.scale(n, &f) },
		"buckets":     func(n *yaml.Node) { d.buckets(n, &f) },
		"names_from":  func(n *yaml.Node) { f.NamesFrom = d.Text(n) },
		"rlds":        func(n *yaml.Node) { f.RLDS = d.Flag(n) },
	}))))
	d.notBoth(f.at, "names", "names_file")
	if f.Quantiles > 0 && f.DType == "" && f.Type == "" && !f.IsGroup() {
		f.DType = Int64
	}
	return f
}

func (d *Decoder) learn(node *yaml.Node) *Learn {
	learn := new(Learn)
	known := Keys{
		"max_classes": func(n *yaml.Node) { learn.MaxClasses = d.Count(n) },
		"min_count":   func(n *yaml.Node) { learn.MinCount = d.Count(n) },
	}
	if !d.IsOn(node, "learn", Positions{}, known) {
		return nil
	}
	return learn
}

func (d *Decoder) scale(node *yaml.Node, f *Feature) {
	if node.Kind != yaml.MappingNode {
		f.Scale = d.Text(node)
		return
	}
	d.Fields(node, "scale", f.at, "scale.", Keys{
		"method":   func(n *yaml.Node) { f.Scale = d.Text(n) },
		"by":       func(n *yaml.Node) { f.ScaleBy = d.Text(n) },
		"constant": func(n *yaml.Node) { f.ConstantIsZero = d.Choice(n, "constant", "zero", "error") == "zero" },
	})
	if f.Scale == "" {
		d.Problem(node, "scale needs a method: z_score or min_max")
	}
}

func (d *Decoder) buckets(node *yaml.Node, f *Feature) {
	if node.Kind == yaml.MappingNode {
		d.Fields(node, "buckets", f.at, "buckets.", Keys{
			"quantiles": func(n *yaml.Node) { f.Quantiles = int(d.integer(n, 2, maxQuantiles)) },
		})
	}
	if f.Quantiles == 0 {
		d.Problem(node, "buckets needs their number, as in buckets: {quantiles: 10}; for stated bounds write value: bucket(x, [0, 18, 65])")
	}
}

func (d *Decoder) shape(node *yaml.Node) []int {
	if node.Kind != yaml.SequenceNode {
		d.Problem(node, "a shape is a list, such as [null, 3]")
		return nil
	}
	shape := []int{}
	for _, n := range d.items(node) {
		if isNull(n) || n.Value == "None" {
			shape = append(shape, Unknown)
		} else {
			shape = append(shape, int(d.integer(n, Unknown, maxValues)))
		}
	}
	return shape
}

// names reads a list of classes, or a mapping from the data's ids to them.
func (d *Decoder) names(node *yaml.Node, f *Feature) {
	if node.Kind != yaml.MappingNode {
		f.Names = d.list(node, d.word)
		return
	}
	f.Names = []string{}
	seen := map[string]bool{}
	for _, p := range d.pairs(node, "names") {
		name := d.word(p.value)
		f.IDs = append(f.IDs, LabelID{p.key.Value, name})
		if !seen[name] {
			seen[name], f.Names = true, append(f.Names, name)
		}
	}
}

// yoloNames reads those of YOLO's data.yaml: a list, or a mapping from 0, 1 and so on.
func (d *Decoder) yoloNames(node *yaml.Node, data []byte) []string {
	var listed struct{ Names []string }
	var numbered struct{ Names map[int]string }
	if yaml.Unmarshal(data, &numbered) == nil {
		for number := range len(numbered.Names) {
			listed.Names = append(listed.Names, numbered.Names[number])
		}
	} else if yaml.Unmarshal(data, &listed) != nil {
		listed.Names = nil
	}
	if listed.Names == nil || slices.Contains(listed.Names, "") {
		d.Problem(node, "a YAML file of names needs the key names, with a list or a mapping from 0, 1 and so on")
		return []string{"unread"}
	}
	return listed.Names
}

func (d *Decoder) namesFile(node *yaml.Node) []string {
	data, err := storage.ReadAtMost(d.ctx, d.resolvedPath(node), max(maxNamesSize-d.namesSize, 1))
	d.namesSize += int64(len(data))
	if err == nil {
		data, err = textenc.Decode(data)
	}
	if err != nil {
		d.Problem(node, "%v", err)
		return []string{"unread"} // one problem is enough
	}
	if extension := path.Ext(node.Value); extension == ".yaml" || extension == ".yml" {
		return d.yoloNames(node, data)
	}
	names := []string{}
	for line := range strings.FieldsFuncSeq(string(data), func(r rune) bool { return r == '\n' || r == '\r' }) {
		if name := strings.TrimSpace(line); name != "" {
			names = append(names, name)
		}
	}
	return names
}
