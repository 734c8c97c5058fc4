package decide

import (
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/archive"
)

// changesKeyedFields reports whether a file's records would have other key=value fields under a new name.
func changesKeyedFields(was, now string) bool { return !slices.Equal(keyedNames(was), keyedNames(now)) }

// isOtherPartition reports whether two files lie below different values of one key, which says that their records are different ones.
func isOtherPartition(a, b string) bool {
	others := keyedNames(b)
	return slices.ContainsFunc(keyedNames(a), func(folder string) bool {
		key, _, _ := strings.Cut(folder, "=")
		return !slices.Contains(others, folder) && slices.ContainsFunc(others, func(other string) bool { return strings.HasPrefix(other, key+"=") })
	})
}

// changesPathFields reports whether a file that is one record has, under its new name, another value in a field that the spec reads.
func (r Request) changesPathFields(file sources.File, was, now string) bool {
	r.Spec = r.OfSource(file.Source)
	if r.Input.Python != "" {
		return true // the function is given the path
	} else if !r.hasPathFields(now) {
		return false
	}
	below := strings.TrimPrefix(file.Path[file.RootLength:], "/")
	return r.readsField("name") && storage.Base(was) != storage.Base(now) ||
		r.readsField("folder") && storage.Base(storage.Dir(was)) != storage.Base(storage.Dir(now)) ||
		r.readsPathBelowRoot() && !strings.HasSuffix("/"+was, "/"+below)
}

// hasPathFields reports whether an input is one record, with fields that follow from its path.
func (r Request) hasPathFields(name string) bool {
	return r.mayHavePartners(name) || sources.IsOneRecord(sources.File{Path: name}, &sources.Settings{Input: r.Input})
}

// mayHavePartners reports whether an input is a record that may have several files.
func (r Request) mayHavePartners(name string) bool {
	isLooseSample := r.Input.Format == "webdataset" && !archive.HasName(storage.Base(name))
	return isLooseSample || slices.Contains([]string{"yolo", "voc", "masks"}, r.Input.Format)
}

func (r Request) readsPathBelowRoot() bool {
	return r.readsField("path") || r.readsField(sources.KeyField)
}

func (r Request) readsField(name string) bool {
	return r.Input.Partition != nil && slices.Contains(r.Input.Partition.By, name) ||
		slices.ContainsFunc(r.Input.Lookups, func(l schema.Lookup) bool { return slices.Contains(l.Names(), name) }) ||
		slices.ContainsFunc(r.Features, func(f schema.Feature) bool { return f.Value.Text == "" && f.InputPath()[0] == name })
}

func keyedNames(name string) []string {
	return slices.DeleteFunc(strings.Split(storage.Dir(name), "/"), func(folder string) bool { return !strings.Contains(folder, "=") })
}
