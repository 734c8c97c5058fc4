package sources

import (
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/sources/feed"
	"github.com/recordmill/recordmill/internal/sources/internal/webdataset"
	"github.com/recordmill/recordmill/internal/storage"
)

// img2datasetExtra matches what img2dataset writes beside each numbered tar file or folder. Its samples have the same facts.
var img2datasetExtra = regexp.MustCompile(`^(\d{5,})(\.parquet|_stats\.json)$`)

// asSamples joins the files of a folder that share a key, as the members of a WebDataset are. Tar files stay as they are.
func (s *search) asSamples(files []File) (samples []File) {
	files = withoutImg2datasetExtras(files)
	slices.SortFunc(files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	sharing := map[string]int{}
	for _, file := range files {
		sharing[longKey(file.Path)]++
	}
	if !slices.ContainsFunc(files, func(f File) bool { return sharing[longKey(f.Path)] > 1 || formatByName(f.Path) != "" }) {
		return files // they are tar files under other names
	}
	places := map[string]int{}
	for _, file := range files {
		// A name such as photo.v2.jpg has a dot in its key, if another file shows that.
		key := longKey(file.Path)
		if sharing[key] == 1 {
			stem, _, _ := strings.Cut(storage.Base(file.Path), ".")
			key = storage.Join(storage.Dir(file.Path), stem)
		}
		if file.isNamed || file.IsPipe || isArchive(file) || len(key) >= len(file.Path) {
			samples = append(samples, file)
			continue
		}
		file.SuffixLength = len(file.Path) - len(key)
		if place, isKnown := places[key]; isKnown {
			last := &samples[place]
			for last.Partner != nil {
				last = last.Partner
			}
			last.Partner = &file
		} else {
			places[key], samples = len(samples), append(samples, file)
		}
	}
	return samples
}

func longKey(file string) string {
	file = strings.TrimSuffix(file, ".gz")
	return strings.TrimSuffix(file, path.Ext(file))
}

func withoutImg2datasetExtras(files []File) []File {
	shards := map[string]bool{}
	for _, file := range files {
		shards[storage.Dir(file.Path)], shards[strings.TrimSuffix(file.Path, ".tar")] = true, true
	}
	return slices.DeleteFunc(files, func(file File) bool {
		match := img2datasetExtra.FindStringSubmatch(storage.Base(file.Path))
		return match != nil && shards[storage.Join(storage.Dir(file.Path), match[1])]
	})
}

func openLooseSample(o *Opened, options feed.Options) (feed.Reader, error) {
	var files []webdataset.LooseFile
	for file := &o.piece.File; file != nil; file = file.Partner {
		own := &Opened{ctx: o.ctx, piece: Whole(*file), settings: o.settings}
		files = append(files, webdataset.LooseFile{File: own.file(), Field: strings.ToLower(file.Path[len(file.Path)-file.SuffixLength+1:])})
	}
	below := filepath.ToSlash(o.piece.BelowRoot())
	return webdataset.OpenLoose(below[:len(below)-o.piece.SuffixLength], files, o.sampleOptions(options)), nil
}

func (o *Opened) sampleOptions(options feed.Options) webdataset.Options {
	hasImage := o.settings.IsField != nil && o.settings.Wants(webdataset.ImageField) // with no spec yet, all is wanted
	return webdataset.Options{Options: options, HasImage: hasImage, Encoding: o.settings.Input.Encoding}
}
