package infer

import (
	"context"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/storage"
)

var (
	shardedName = regexp.MustCompile(`^data/(.+?)-\d{5}-of-\d{5}[^/]*\.[^/]+$`)
	// dataExtension matches the files that hold records, with any compression.
	dataExtension = regexp.MustCompile(`(?i)\.(parquet|arrow|jsonl|ndjson|json|csv|tsv|txt|tar|xlsx|zip)(\.(gz|zst|bz2|xz))?$`)
	notData       = []string{"config.json", "dataset_info.json", "dataset_infos.json", "dataset_dict.json", "dummy_data.zip"}
	splitKeywords = [][2]string{{"train", "train|training"}, {"validation", "validation|valid|dev|val"}, {"test", "test|testing|eval|evaluation"}}
)

// splitsByNames divides a folder as the datasets library does without a card: by shards' names, by folders, by files' names, or not at all.
func splitsByNames(ctx context.Context, dir string) (splits []schema.Split, _ error) {
	names, err := dataFiles(ctx, dir)
	if err != nil || names == nil {
		return []schema.Split{{Name: schema.DefaultSplit, Paths: []string{dir}}}, err
	}
	for _, name := range names {
		if match := shardedName.FindStringSubmatch(name); match != nil {
			splits = withPath(splits, splitName(match[1]), storage.Join(dir, "data", match[1]+"-[0-9][0-9][0-9][0-9][0-9]-of-*"))
		}
	}
	const apart = `[-._ 0-9]`
	for _, form := range []string{`(^|/|` + apart + `)(%s)(` + apart + `[^/]*)?/`, `(^|/|` + apart + `)(%s)` + apart + `[^/]*$`} {
		if splits == nil {
			splits = splitsByKeywords(dir, names, form)
		}
	}
	if splits == nil {
		splits = []schema.Split{{Name: schema.DefaultSplit, Paths: pathsFor(dir, names, names)}}
	}
	return splits, nil
}

func splitsByKeywords(dir string, names []string, form string) (splits []schema.Split) {
	for _, keywords := range splitKeywords {
		pattern := regexp.MustCompile(strings.Replace(form, "%s", keywords[1], 1))
		own := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !pattern.MatchString(name) })
		if len(own) > 0 {
			splits = append(splits, schema.Split{Name: keywords[0], Paths: pathsFor(dir, own, names), IsNamed: true})
		}
	}
	return splits
}

// dataFiles returns those below dir of the commonest kind, or nil if they are fewer than the images and sounds.
func dataFiles(ctx context.Context, dir string) ([]string, error) {
	byExtension, media := map[string][]string{}, 0
	err := storage.Walk(ctx, dir, func(info storage.Info) error {
		name, _ := storage.Below(dir, info.Path)
		isHidden := strings.Contains("/"+name, "/.") || strings.Contains("/"+name, "/__")
		if extension := dataExtension.FindString(name); extension != "" && !isHidden && !slices.Contains(notData, path.Base(name)) {
			byExtension[extension] = append(byExtension[extension], name)
		} else if isMediaName(name) {
			media++
		}
		return nil
	})
	var commonest []string
	for _, extension := range slices.Sorted(maps.Keys(byExtension)) {
		if own := byExtension[extension]; len(own) > len(commonest) || len(own) == len(commonest) && extension == ".parquet" {
			commonest = own
		}
	}
	if media > len(commonest) {
		return nil, err
	}
	slices.Sort(commonest)
	return commonest, err
}

// pathsFor returns a glob for each folder all of whose data files are among some, and else the files themselves.
func pathsFor(dir string, some, all []string) (paths []string) {
	left := map[string]int{}
	for _, name := range all {
		left[path.Dir(name)]++
	}
	for _, name := range some {
		left[path.Dir(name)]--
	}
	for _, name := range some {
		// At the top, a glob would also find the dataset's own description.
		if extension := dataExtension.FindString(name); left[path.Dir(name)] == 0 && (path.Dir(name) != "." || extension != ".json") {
			name = path.Join(path.Dir(name), "*"+extension)
		}
		paths = append(paths, storage.Join(dir, name))
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}
