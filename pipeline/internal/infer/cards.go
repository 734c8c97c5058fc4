package infer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/filenames"
	"github.com/recordmill/recordmill/internal/storage/hub"
	"github.com/recordmill/recordmill/internal/support/display"
)

// A configuration is one of those in a dataset's card on the Hugging Face Hub.
type configuration struct {
	Name      string    `yaml:"config_name"`
	Dir       string    `yaml:"data_dir"`
	Files     yaml.Node `yaml:"data_files"`
	IsDefault bool      `yaml:"default"`
	// Options are those of the datasets library's reader.
	Options map[string]yaml.Node `yaml:",inline"`
}

// applyOptions takes those that have a key in a spec, unless the user has set that, and warns of the others.
func (c *configuration) applyOptions(o *Options) {
	in := &o.Input
	texts := map[string]*string{"sep": &in.Delimiter, "delimiter": &in.Delimiter, "encoding": &in.Encoding, "decimal": &in.Decimal, "field": &in.Records}
	for _, name := range slices.Sorted(maps.Keys(c.Options)) {
		value := c.Options[name]
		switch {
		case name == "description" || name == "version":
		case texts[name] != nil && value.Kind == yaml.ScalarNode:
			*texts[name] = cmp.Or(*texts[name], value.Value)
		case (name == "names" || name == "column_names") && c.Options["header"].Tag != "!!int" && value.Decode(&in.Columns) == nil:
		default:
			o.Warn("the card's option " + display.Quote(name) + " is not applied, so the records may differ from those of the datasets library")
		}
	}
}

var frontMatter = regexp.MustCompile(`(?s)^\x{feff}?\s*---\r?\n(.*?)\r?\n---`)

// readCard returns the configurations of the dataset in dir, if it has a card with any.
func readCard(ctx context.Context, dir string) ([]configuration, error) {
	const largestCard = 16 << 20
	path := storage.Join(dir, filenames.Card)
	text, err := storage.ReadAtMost(ctx, path, largestCard)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var card struct{ Configs []configuration }
	if match := frontMatter.FindSubmatch(text); match != nil && yaml.Unmarshal(match[1], &card) != nil {
		return nil, errors.New(display.Escape(storage.AsGiven(path)) + ": the card's configs are not understood; name the files to read")
	}
	return card.Configs, err
}

func chooseConfiguration(all []configuration, name string) (configuration, error) {
	var names []string
	for _, c := range all {
		if c.Name == name || name == "" && (len(all) == 1 || c.IsDefault || c.Name == "default") {
			return c, nil
		}
		names = append(names, c.Name)
	}
	if name == "" && all == nil {
		return configuration{}, nil
	} else if name == "" {
		return configuration{}, fmt.Errorf("the dataset has the configurations %s; choose one with --config", display.Escape(strings.Join(names, ", ")))
	}
	return configuration{}, fmt.Errorf("the dataset has no configuration %s; it has %s", display.Quote(name),
		display.Escape(cmp.Or(strings.Join(names, ", "), "none")))
}

// splits returns nil where the card leaves them to the files' names.
func (c *configuration) splits(dir string) (splits []schema.Split, _ error) {
	entries := []*yaml.Node{&c.Files}
	if c.Files.IsZero() {
		return nil, nil
	} else if c.Files.Kind == yaml.SequenceNode {
		entries = c.Files.Content
	}
	for _, entry := range entries {
		own := struct {
			Split string
			Path  yaml.Node
		}{schema.DefaultSplit, *entry}
		var err error
		if entry.Kind == yaml.MappingNode {
			err = entry.Decode(&own)
		}
		patterns := []string{own.Path.Value}
		if own.Path.Kind == yaml.SequenceNode {
			err = cmp.Or(err, own.Path.Decode(&patterns))
		}
		for _, pattern := range patterns {
			path := storage.Join(dir, c.Dir, pattern)
			if _, isInside := storage.Below(storage.Join(dir), path); err != nil || !isInside || storage.IsBucket(pattern) {
				return nil, fmt.Errorf("the card's data_files of %s are not paths in the dataset; name the files to read", display.Quote(c.Name))
			}
			splits = withPath(splits, splitName(own.Split), path)
		}
	}
	return splits, nil
}

var notInSplitName = regexp.MustCompile(`[^A-Za-z0-9_]`)

func splitName(name string) string {
	if name = notInSplitName.ReplaceAllString(name, "_"); !filenames.IsSplitName(name) {
		return name + "_records"
	}
	return name
}

// splitsOfCard returns those of a whole dataset on the Hub, or of a folder whose card lists them. For any other input it returns nil.
// It adds the card's ways of reading to the input.
func splitsOfCard(ctx context.Context, o *Options) ([]schema.Split, error) {
	given := o.Input.Splits
	dir := given[0].Paths[0]
	onHub, isOnHub := hub.Parse(dir)
	info, _ := storage.Stat(ctx, dir) // the search meets any error again
	isWhole := len(given) == 1 && len(given[0].Paths) == 1 && !given[0].IsNamed && info.IsDir && onHub.File == ""
	if _, err := storage.Stat(ctx, storage.Join(dir, filenames.Features)); !isWhole || err == nil {
		if o.Config != "" {
			return nil, errors.New("--config needs one path: a dataset on the Hub, or the folder of its card")
		}
		return nil, nil
	}
	all, err := readCard(ctx, dir)
	if err != nil && isOnHub {
		return nil, err
	}
	chosen, err := chooseConfiguration(all, o.Config)
	if err != nil {
		return nil, err
	}
	chosen.applyOptions(o)
	splits, err := chosen.splits(dir)
	if err != nil || splits != nil || !isOnHub && all == nil {
		return slices.Clip(splits), err
	}
	return splitsByNames(ctx, storage.Join(dir, chosen.Dir))
}
