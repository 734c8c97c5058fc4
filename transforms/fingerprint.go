package transforms

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"unicode/utf8"

	"github.com/recordmill/recordmill/internal/display"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/shards"
)

func hash(values ...any) string {
	sum := sha256.Sum256(mustJSON(values))
	return hex.EncodeToString(sum[:])
}

// inputName is a path's name in the manifest: relative to the spec if inside its
// folder, so that the two can move together, and else absolute.
func (j *job) inputName(path string) string {
	dir, dirErr := storage.Abs(cmp.Or(j.Spec.Dir, "."))
	absolute, err := storage.Abs(path)
	if err != nil || dirErr != nil || path == sources.StandardInput {
		return path
	}
	if relative, inside := storage.Below(dir, absolute); inside {
		return relative
	} else if absolute == dir {
		return "."
	}
	return absolute
}

func (j *job) inputOf(file sources.File) shards.Input {
	// JSON would change bytes that are not UTF-8, and the name would then match no file.
	name := j.inputName(file.Path)
	if !utf8.ValidString(name) {
		name = display.Escape(name)
	}
	return shards.Input{Name: name, Split: file.Split, Size: file.Size, Version: file.Version}
}

// manifestFor returns the manifest, still without shards, of a dataset made from files.
func (j *job) manifestFor(files []sources.File) (shards.Manifest, error) {
	m := shards.Manifest{Name: j.Spec.Name, Version: j.Spec.Version, Compression: j.Spec.Output.Compression, Appendable: j.Options.Append}
	for _, file := range files {
		m.Inputs = append(m.Inputs, j.inputOf(file))
	}
	return m, j.fingerprint(&m)
}

func (j *job) fingerprint(m *shards.Manifest) error {
	features, err := j.Spec.MarshalFeatures()
	m.Settings = j.settings()
	m.Fingerprint = hash(string(features), m.Settings, m.Inputs)
	return err
}
