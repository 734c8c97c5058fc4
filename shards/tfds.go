package shards

import (
	"github.com/recordmill/recordmill/internal/tfds"
	"github.com/recordmill/recordmill/specs"
)

// TFDSWarnings returns each reason why TensorFlow Datasets could not load the spec's dataset, with its remedy.
func TFDSWarnings(spec *specs.Spec) []string { return tfds.Warnings(spec) }
