package specs

import (
	"github.com/recordmill/recordmill/internal/operators"
	"github.com/recordmill/recordmill/internal/schema"
)

// Validate returns the spec's [Problems], or nil.
func (s *Spec) Validate() error { return operators.Check((*schema.Spec)(s)) }

// Stored returns the spec of the records as a dataset holds them: without the steps and the features that
// are not stored, and with what the steps add, such as masks. A label keeps Learn.
func (s *Spec) Stored() *Spec { return (*Spec)(operators.Stored((*schema.Spec)(s))) }

// Leaves returns the features that hold values, in the order of the spec. Those of a dataset are the leaves of [Spec.Stored].
func (s *Spec) Leaves() []Leaf { return (*schema.Spec)(s).Leaves() }

// MarshalFeatures returns the stored spec as YAML, without its paths and its settings of input and shards:
// all that is needed to read the dataset that it makes.
func (s *Spec) MarshalFeatures() ([]byte, error) { return (*schema.Spec)(s.Stored()).MarshalFeatures() }

// DefaultOutputDir returns the folder that the dataset goes to if none is given.
func (s *Spec) DefaultOutputDir() string { return (*schema.Spec)(s).DefaultOutputDir() }
