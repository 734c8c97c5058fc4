package shards

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sinks/tfds"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/filenames"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/specs"
)

// ErrNoDataset is the error for a folder without a manifest.
var ErrNoDataset = errors.New("no " + filenames.Manifest + ", so no whole dataset")

// ReadManifest reads the manifest of the dataset in dir, and refuses a format newer than this package's.
func ReadManifest(ctx context.Context, dir string) (*Manifest, error) {
	data, err := storage.ReadFile(ctx, storage.Join(dir, filenames.Manifest))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: %w", display.Escape(dir), ErrNoDataset)
	} else if err != nil {
		return nil, err
	}
	return parseManifest(dir, data)
}

func parseManifest(dir string, data []byte) (*Manifest, error) {
	// A field whose type has changed does not stop the others from being read.
	m := new(Manifest)
	err := json.Unmarshal(data, m)
	if m.FormatVersion > FormatVersion {
		return nil, fmt.Errorf("%s: the dataset has format version %d, and this Recordmill reads up to %d; use a newer one",
			display.Escape(dir), m.FormatVersion, FormatVersion)
	}
	if err == nil && m.FormatVersion < 1 {
		err = errors.New("it has no format_version")
	}
	for _, file := range m.AllFiles() {
		if err == nil && (!filepath.IsLocal(file.Name) || strings.ContainsAny(file.Name, `/\`)) {
			err = fmt.Errorf("%s is not a file's name", display.Quote(file.Name))
		}
	}
	if err != nil {
		path := storage.Join(dir, filenames.Manifest)
		return nil, fmt.Errorf("%s is damaged or not Recordmill's: %w", display.Escape(path), err)
	}
	return m, nil
}

// ReadSpec reads the features that the dataset in dir was built with.
func ReadSpec(ctx context.Context, dir string) (*specs.Spec, error) {
	spec, err := schema.Load(ctx, storage.Join(dir, filenames.Spec), nil)
	if err != nil {
		// This is damage to a dataset, not a mistake in the user's spec.
		return nil, errors.New(err.Error())
	}
	return (*specs.Spec)(spec), nil
}

// TFDSWarnings returns each reason why TensorFlow Datasets could not load the spec's dataset, with its remedy.
func TFDSWarnings(spec *specs.Spec) []string { return tfds.Warnings((*schema.Spec)(spec.Stored())) }

// A Refusal is the error of a build that may not write where it was told to.
// The same build will be refused again until the folder or the options change.
type Refusal struct{ Message string }

func (r *Refusal) Error() string { return r.Message }
