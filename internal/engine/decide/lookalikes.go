package decide

import (
	"context"
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/shards"
)

// fileIDs tell local files of one size and time apart, whose versions stay the same when they exchange names.
type fileIDs struct {
	byPath map[string]string
	// ofUnchanged has, by listed name, those of the files whose content the dataset has.
	ofUnchanged map[string]string
}

// idsOf returns those of the files that have a lookalike, or had one. Their entries would be inputs.
func idsOf(old *shards.Manifest, files []sources.File, inputs []shards.Input) fileIDs {
	var lookalikes storage.Lookalikes
	for i := range files {
		for file := &files[i]; file != nil; file = file.Partner {
			lookalikes.Add(file.Path, file.Version)
		}
	}
	ids := fileIDs{byPath: map[string]string{}, ofUnchanged: map[string]string{}}
	for i := range files {
		needsID := old != nil && old.FileIDs[inputs[i].Name] != ""
		for file := &files[i]; file != nil; file = file.Partner {
			needsID = needsID || lookalikes.Has(file.Version)
		}
		if needsID {
			ids.byPath[files[i].Path] = wholeID(files[i])
		}
	}
	return ids
}

// wholeID has that of each of a record's files.
func wholeID(file sources.File) string {
	id := storage.FileID(file.Path, file.Version)
	if file.Partner == nil || id == "" {
		return id
	}
	return id + sources.PartnerMark + wholeID(*file.Partner)
}

// withHiddenChanges gives another version to each input that has its listed one, and yet is another file.
// A copy has another id too, so a checksum decides if the dataset has one.
func (r Request) withHiddenChanges(ctx context.Context, old *shards.Manifest, files []sources.File, inputs []shards.Input, ids fileIDs) []shards.Input {
	if len(ids.byPath) == 0 {
		return inputs
	}
	inputs = slices.Clone(inputs)
	listed := newListedIDs(old.FileIDs)
	for i, input := range inputs {
		id, hasID := ids.byPath[files[i].Path]
		if !hasID {
			continue
		}
		isOther := listed.isExchanged(input.Name, id)
		if sum := old.Checksums[input.Name]; sum != "" && (id == "" || id != old.FileIDs[input.Name]) {
			isOther = r.differs(ctx, files[i], sum)
		}
		if isOther {
			inputs[i].Version += " with other content"
		} else {
			ids.ofUnchanged[input.Name] = id
		}
	}
	return inputs
}

// addFileIDs notes them in the next manifest. An input that is gone, or waits to be read again, keeps its old one.
func (r Request) addFileIDs(d *Decision, ids fileIDs) {
	base := &d.Target.Base
	if len(ids.byPath)+len(base.FileIDs) == 0 {
		return
	}
	known := merged(base.FileIDs, ids.ofUnchanged)
	for _, file := range d.Files {
		known[r.InputOf(file).Name] = ids.byPath[file.Path]
	}
	base.FileIDs = map[string]string{}
	for _, input := range slices.Concat(base.Inputs, base.Inherited) {
		if id := known[input.Name]; id != "" {
			base.FileIDs[input.Name] = id
		}
	}
	d.FileIDs = ids.byPath
}

// listedIDs are those of a manifest.
type listedIDs struct {
	byName   map[string]string
	isListed map[string]bool
}

func newListedIDs(byName map[string]string) listedIDs {
	listed := listedIDs{byName: byName, isListed: map[string]bool{}}
	for _, whole := range byName {
		for id := range strings.SplitSeq(whole, sources.PartnerMark) {
			listed.isListed[id] = true
		}
	}
	return listed
}

// isExchanged reports whether a listed name now leads to a file that is listed under another.
func (l listedIDs) isExchanged(name, whole string) bool {
	former := l.byName[name]
	if former == "" || former == whole {
		return false
	}
	formerIDs := strings.Split(former, sources.PartnerMark)
	for i, id := range strings.Split(whole, sources.PartnerMark) {
		if id != "" && l.isListed[id] && i < len(formerIDs) && id != formerIDs[i] {
			return true
		}
	}
	return false
}
