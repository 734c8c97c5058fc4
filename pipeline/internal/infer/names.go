package infer

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/hub"
	"github.com/recordmill/recordmill/internal/support/display"
)

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// datasetName goes by the first path or, where that is only one split's name, by the folder that holds it.
func datasetName(splits []schema.Split) string {
	path := splits[0].Paths[0]
	if onHub, ok := hub.Parse(path); ok {
		path = onHub.Repository
	} else if wild := strings.IndexAny(path, "*?"); wild >= 0 && !storage.IsWeb(path) {
		path = storage.Dir(path[:wild] + "x")
	}
	if absolute, err := storage.Abs(path); err == nil && path != sources.StandardInput {
		path = absolute
	}
	if len(splits) > 1 && splitWord(storage.Base(path)) != "" {
		path = storage.Dir(path)
	}
	stem, _, _ := strings.Cut(strings.ToLower(storage.Base(path)), ".")
	return cmp.Or(strings.TrimRight(strings.TrimLeft(notInName.ReplaceAllString(stem, "_"), "_0123456789"), "_"), "dataset")
}

// splitWord returns the first word of a path that commonly names a split, if any.
func splitWord(path string) string {
	for _, word := range notInName.Split(strings.ToLower(path), -1) {
		if splitFolderPattern.MatchString(word) {
			return word
		}
	}
	return ""
}

// warnOfMixedSplits speaks up where one split would take files that are named for several, and so train on test data.
func warnOfMixedSplits(files []sources.File, warn func(string)) {
	// Files are sorted, so all share the folders that the first and the last share.
	first, last := strings.SplitAfter(files[0].Path, "/"), files[len(files)-1].Path
	shared := ""
	for _, folder := range first[:len(first)-1] {
		if !strings.HasPrefix(last, shared+folder) {
			break
		}
		shared += folder
	}
	var train, other string
	for _, file := range files {
		if word := splitWord(strings.TrimPrefix(file.Path, shared)); strings.HasPrefix(word, "train") {
			train = cmp.Or(train, file.Name())
		} else if word != "" {
			other = cmp.Or(other, file.Name())
		}
	}
	if train != "" && other != "" {
		warn(display.Escape(train+" and "+other) + " go into one split; to keep them apart, give train=PATH test=PATH")
	}
}
