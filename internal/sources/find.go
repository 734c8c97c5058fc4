// Package sources finds the files of raw records that a spec names, cuts them
// into ranges, and reads each format.
//
// A piece is the records that begin in a stretch of one file. A range is one task's work: a piece of a large file, or
// several small files. A format reads a piece in chunks, which threads convert side by side. A seam is the place where two
// pieces of a file meet. A file is direct if its stored bytes are its content, so that it can be read from any offset.
package sources

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sources/kafka"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/address"
	"github.com/recordmill/recordmill/internal/support/display"
)

// ErrNoMatch is the error for a path or glob that finds no file.
var ErrNoMatch = errors.New("no input file matches")

// FindOptions adjust a search.
type FindOptions struct {
	// Exclude is a folder that is never input, such as the output.
	Exclude string
	// AllowNone accepts a glob that matches nothing.
	AllowNone bool
	// Required names the sources whose globs must match even so.
	Required []string
	// AllowPartial accepts a dataset's folder that does not match its manifest, or has none.
	AllowPartial bool
	Warn         func(string)
	// IsSettled, if set, reports whether a file has stopped changing. Until then an archive that cannot be read is passed over.
	IsSettled func(path, version string) bool
	// Topics are read from Start, unless they are left out.
	WithoutTopics bool
	Start         kafka.Start
}

// Find returns the spec's input files, split by split and sorted by name. A file matched twice is there once.
// Where the spec is at fault, the error is a [schema.Problems].
func Find(ctx context.Context, spec *schema.Spec, options FindOptions) (files []File, err error) {
	if options.Warn == nil {
		options.Warn = func(string) {}
	}
	ctx = storage.WithPins(ctx)
	shared := newOverlaps(options.Warn)
	for number, own := range spec.BySource() {
		overlaps := shared
		if spec.Input.Sources != nil && spec.Input.Sources[number].Keep != nil {
			overlaps = newOverlaps(options.Warn) // its rules may take other records of a file than another source does
		}
		found, err := findOfSource(ctx, own, options, overlaps)
		if err != nil {
			return nil, InSource(own.SourceName(), err)
		}
		files = joined(files, found)
	}
	return NumberBySplit(files), nil
}

func findOfSource(ctx context.Context, spec *schema.Spec, options FindOptions, overlaps *overlaps) (files []File, err error) {
	options.AllowNone = options.AllowNone && !slices.Contains(options.Required, spec.SourceName())
	s := newSearch(storage.WithNameEncoding(ctx, spec.Input.Encoding), spec.SourceName(), &spec.Input, options)
	if options.Exclude != "" {
		s.exclude = s.names.Dir(options.Exclude)
	}
	splits := withEffectiveFields(spec)
	if err := overlaps.addTopics(splits); err != nil {
		return nil, err
	}
	type fileInSplit struct{ identity, split string }
	var takenVersions map[fileInSplit]string
	for _, split := range splits {
		found, err := s.matchAll(cmp.Or(spec.Input.Base, spec.Dir, "."), split)
		if err != nil {
			return nil, err
		}
		taken := found[:0]
		if takenVersions == nil {
			takenVersions = make(map[fileInSplit]string, len(found))
		}
		keepsSplits := split.Name == schema.DefaultSplit && !split.IsNamed && spec.Input.Partition == nil
		for _, file := range found {
			file.Source, file.Split = s.source, split.Name
			if keepsSplits {
				file.Split = cmp.Or(file.ownSplit, split.Name)
			}
			key := fileInSplit{s.identity(file), file.Split}
			if version, isTaken := takenVersions[key]; isTaken && version != file.Version && storage.IsWeb(file.Path) {
				return nil, &DataError{"two URLs of " + display.Escape(key.identity) + " differ only in what looks like a signature, " +
					"and give different files; download them"}
			} else if isTaken {
				continue
			}
			takenVersions[key] = file.Version
			if err := s.checkFile(file, split, overlaps); err != nil {
				return nil, err
			}
			taken = append(taken, file)
		}
		if found, err = s.matchTopics(split); err != nil {
			return nil, err
		}
		files = joined(joined(files, taken), found)
	}
	return files, nil
}

// joined takes both lists over. A list may be long, so it is not copied if it is the only one.
func joined(files, more []File) []File {
	if len(files) == 0 && len(more) > 0 {
		return more
	}
	return append(files, more...)
}

// checkFile refuses a spec that does not fit one of the files that its split has found.
func (s *search) checkFile(file File, split schema.Split, overlaps *overlaps) error {
	if key := jsonKey(s.input); key != "" && file.IsInDataset {
		dataset := display.Escape(storage.Dir(file.Path))
		return schema.Problems{{Message: key + " is for JSON, but " + dataset + " is a dataset; remove the key"}}
	}
	if file.IsInDataset && s.source != "" && len(split.Fields) > 0 {
		dataset := display.Escape(storage.Dir(file.Path))
		return schema.Problems{{Message: dataset + " is a dataset, which takes no fields; give the source its own features, with from"}}
	}
	if len(s.input.Splits) == 1 && s.source == "" {
		return nil
	}
	fields := split.Fields
	if file.IsInDataset {
		fields = nil // a dataset is read by its own names
	}
	return overlaps.add(s.names.Content(file.Path), file.Name(), reading{file.Split, fields})
}

// NumberBySplit brings each split's files together, in the order in which the splits first appear.
func NumberBySplit(files []File) []File {
	places, counts := map[string]int{}, map[string]int{}
	for i := range files {
		split := files[i].Split
		if counts[split] == 0 {
			places[split] = i
		}
		files[i].Ordinal = counts[split]
		counts[split]++
	}
	if len(places) > 1 {
		slices.SortStableFunc(files, func(a, b File) int { return cmp.Compare(places[a.Split], places[b.Split]) })
	}
	return files
}

// A search matches the patterns of one call of Find.
type search struct {
	ctx     context.Context
	source  string
	input   *schema.Input
	options FindOptions
	exclude string
	names   storage.RealNames
	// datasets says of a folder with shards whether it has a dataset's metadata.
	datasets map[string]bool
	// tableKinds has the answers of tableKind.
	tableKinds    map[string]string
	pairedFolders map[string]pairedFolder
	// hasWarnedOfNames says that a zip file's names have been warned of.
	hasWarnedOfNames bool
}

func newSearch(ctx context.Context, source string, input *schema.Input, options FindOptions) *search {
	return &search{
		ctx: ctx, source: source, input: input, options: options,
		datasets: map[string]bool{}, tableKinds: map[string]string{}, pairedFolders: map[string]pairedFolder{},
	}
}

// matchAll returns a split's files, in an order that does not depend on the working folder.
func (s *search) matchAll(base string, split schema.Split) (found []File, err error) {
	for _, pattern := range split.Paths {
		matched, err := s.match(base, pattern)
		if err != nil {
			return nil, err
		}
		found = joined(found, matched)
	}
	here, err := storage.Abs(".")
	absolute := map[string]string{}
	for i := 0; i < len(found) && err == nil; i++ {
		file, dir := &found[i], storage.Dir(found[i].Path)
		if len(split.Paths) > 1 && file.Path != StandardInput {
			absolute[file.Path] = storage.Resolve(here, file.Path)
		}
		if real := s.names.Dir(dir); !file.IsPipe && real != dir {
			file.Above = fieldFolders(real) + fieldFolders(storage.Resolve(here, dir))
		}
		file.IsInDataset, err = s.isInDataset(file.Path)
	}
	slices.SortStableFunc(found, func(a, b File) int {
		return cmp.Or(cmp.Compare(absolute[a.Path], absolute[b.Path]), cmp.Compare(a.Path, b.Path))
	})
	return found, err
}

// identity returns a file's one name, however it was reached. Where a file's name and folder are fields, each link to it is a record.
func (s *search) identity(file File) string {
	if !storage.IsWeb(file.Path) && (file.IsPipe || file.IsMember() || IsOneRecord(file, &Settings{Input: *s.input})) {
		return storage.Join(s.names.Dir(storage.Dir(file.Path)), storage.Base(file.Path))
	}
	return s.names.File(file.Path)
}

func (s *search) match(base, pattern string) (files []File, err error) {
	if pattern == StandardInput {
		return []File{{Path: pattern, IsPipe: true}}, nil
	} else if address.IsTopic(pattern) {
		return nil, nil
	}
	if base, pattern, err = s.pinned(base, pattern); err != nil {
		return nil, err
	}
	// A name that exists is taken as it is, whatever characters it holds.
	path := storage.Resolve(base, pattern)
	info, err := storage.Stat(s.ctx, path)
	switch {
	case err == nil && !info.IsDir:
		files = []File{newFile(info, storage.Dir(path))}
		files[0].isNamed = true
	case err == nil:
		files, err = s.walk(storage.Join(path), nil)
	case errors.Is(err, fs.ErrNotExist):
		files, err = s.walk(splitGlob(base, pattern))
	}
	if err == nil {
		files, err = s.withMembers(files, 0)
	}
	if p := pairings[s.input.Format]; err == nil && p != nil {
		files, err = s.paired(p, files)
	}
	if err == nil && s.input.Format == formatWebDataset {
		files = s.asSamples(files)
	}
	if err == nil {
		s.warnOfNames(path, files)
	}
	if err == nil && len(files) == 0 && !s.options.AllowNone {
		err = fmt.Errorf("%w %s", ErrNoMatch, display.Escape(storage.AsGiven(path)))
	}
	if err != nil {
		return nil, err
	}
	return s.ready(files)
}

func (s *search) pinned(base, pattern string) (_, _ string, err error) {
	if storage.IsBucket(pattern) {
		pattern, err = storage.Pin(s.ctx, pattern)
	} else {
		base, err = storage.Pin(s.ctx, base)
	}
	return base, pattern, err
}

// walk returns the files below root that a glob matches, or all, without those that are no input.
func (s *search) walk(root string, glob []string) ([]File, error) {
	files, tableHints, err := s.listMatches(root, glob)
	if err != nil {
		return nil, err
	}
	if files, err = s.followTables(root, glob, files, tableHints); err != nil {
		return nil, err
	}
	if files, err = s.withoutUncommitted(files, tableHints); err != nil {
		return nil, err
	}
	files, faults := s.settleDatasets(root, glob, files)
	files = s.withoutStrayDatasets(root, s.withoutUnreadable(files))
	for _, file := range files {
		if len(faults) > 0 && faults[storage.Dir(file.Path)] != nil {
			return nil, faults[storage.Dir(file.Path)]
		}
	}
	if files, err = s.withoutStaleArrowFiles(root, files); err != nil {
		return nil, err
	}
	return s.withoutCompanions(files), nil
}

// listMatches also returns the folders that may be those of a table, going by the names that it has passed.
func (s *search) listMatches(root string, glob []string) (files []File, tableHints map[string]bool, err error) {
	tableHints = map[string]bool{}
	if glob == nil {
		files = slices.Grow(files, storage.CountMembers(s.ctx, root))
	}
	var visit func(storage.Info) error
	visit = func(info storage.Info) error {
		segments := segmentsBelow(root, info.Path)
		noteTableHints(tableHints, root, segments)
		matched, mayMatchBelow := matchGlob(glob, segments)
		switch {
		case info.IsDir:
			if !matched && !mayMatchBelow || s.isExcluded(info.Path) {
				return fs.SkipDir
			}
		case matched && !isMarker(storage.Base(info.Path), s.input.ReadyMarker) && !s.isExcluded(storage.Dir(info.Path)):
			files = append(files, newFile(info, root))
		case mayMatchBelow && leadsIntoArchives(glob) && isArchive(newFile(info, root)) && len(segments) < len(glob)+16:
			if err := storage.Walk(s.ctx, info.Path, visit); err != nil && !s.isUnsettled(info.Path, info.Version) {
				return err
			}
		}
		return nil
	}
	err = storage.WalkFrom(s.ctx, root, fixedPrefix(glob), visit)
	return files, tableHints, err
}

func segmentsBelow(root, path string) []string {
	relative, _ := storage.Below(root, path)
	return strings.Split(relative, "/")
}

func (s *search) isExcluded(dir string) bool {
	if s.exclude == "" {
		return false
	}
	dir = s.names.Dir(dir)
	_, below := storage.Below(s.exclude, dir)
	return below || dir == s.exclude
}

// ready keeps the files whose folder has the marker, if the spec asks for one.
func (s *search) ready(files []File) (kept []File, err error) {
	if s.input.ReadyMarker == "" {
		return files, nil
	}
	// The marker of an archive's members stands beside the archive.
	marked := map[string]bool{}
	for _, file := range files {
		dir := storage.Dir(file.Path)
		if file.IsMember() {
			dir = storage.Dir(storage.Outermost(file.Path, file.Version))
		}
		if _, known := marked[dir]; !known {
			_, err := storage.Stat(s.ctx, storage.Join(dir, s.input.ReadyMarker))
			marked[dir] = err == nil
			if errors.Is(err, fs.ErrNotExist) {
				s.options.Warn(fmt.Sprintf("%s has no %s yet, so it is not read", display.Escape(dir), display.Escape(s.input.ReadyMarker)))
			} else if err != nil {
				return nil, err
			}
		}
		if marked[dir] {
			kept = append(kept, file)
		}
	}
	return kept, nil
}
