package tfexample

import (
	"errors"
	"fmt"

	"github.com/recordmill/recordmill/internal/support/display"
)

// ErrMissing is wrapped by the error for a key that is not there.
var ErrMissing = errors.New("no such key")

// A Holder has features by key: an [*Example], a [*Features], or a
// [*SequenceExample], which stands for its context. A nil pointer reads as empty.
type Holder interface {
	features() *Features
	ensureFeatures() *Features
}

func (x *Features) features() *Features        { return x }
func (x *Example) features() *Features         { return x.GetFeatures() }
func (x *SequenceExample) features() *Features { return x.GetContext() }

func (x *Features) ensureFeatures() *Features        { return x }
func (x *Example) ensureFeatures() *Features         { return orNew(&x.Features) }
func (x *SequenceExample) ensureFeatures() *Features { return orNew(&x.Context) }

// Lookup returns the feature of a key, and whether there is one.
func Lookup(h Holder, key string) (*Feature, bool) {
	f, ok := h.features().GetFeature()[key]
	return f, ok
}

// Has reports whether a key exists.
func Has(h Holder, key string) bool {
	_, ok := Lookup(h, key)
	return ok
}

// HasKind reports whether a key exists with the given kind.
func HasKind(h Holder, key string, kind Kind) bool {
	f, ok := Lookup(h, key)
	return ok && KindOf(f) == kind
}

// Ensure returns the feature of a key, first adding one with no kind if there is none.
func Ensure(h Holder, key string) *Feature { return entryOrNew(&h.ensureFeatures().Feature, key) }

// Values is [FeatureValues] for a key. Its error wraps [ErrMissing] or a [*KindError].
func Values[T Value](h Holder, key string) ([]T, error) {
	f, ok := Lookup(h, key)
	if !ok {
		return nil, keyError(key, ErrMissing)
	}
	values, err := FeatureValues[T](f)
	if err != nil {
		return nil, keyError(key, err)
	}
	return values, nil
}

// Set is [SetFeature] for a key, which it adds if needed.
func Set[T Scalar](h Holder, key string, values ...T) { SetFeature(Ensure(h, key), values...) }

// Append is [AppendFeature] for a key, which it adds if needed.
func Append[T Scalar](h Holder, key string, values ...T) { AppendFeature(Ensure(h, key), values...) }

// HasList reports whether a feature list exists.
func (x *SequenceExample) HasList(key string) bool {
	_, ok := x.LookupList(key)
	return ok
}

// LookupList returns the steps of a feature list, and whether the list exists.
func (x *SequenceExample) LookupList(key string) (steps []*Feature, ok bool) {
	list, ok := x.GetFeatureLists().GetFeatureList()[key]
	return list.GetFeature(), ok
}

// EnsureList returns a feature list, first adding an empty one if there is none.
func (x *SequenceExample) EnsureList(key string) *FeatureList {
	return entryOrNew(&orNew(&x.FeatureLists).FeatureList, key)
}

// AddStep appends step to a feature list, which it adds if needed.
func (x *SequenceExample) AddStep(key string, step *Feature) {
	list := x.EnsureList(key)
	list.Feature = append(list.Feature, orNew(&step))
}

func keyError[K string | []byte](key K, err error) error {
	return fmt.Errorf("feature %s: %w", display.Quote(key), err)
}

func orNew[T any](field **T) *T {
	if *field == nil {
		*field = new(T)
	}
	return *field
}

func entryOrNew[T any](field *map[string]*T, key string) *T {
	if *field == nil {
		*field = make(map[string]*T)
	}
	entry := (*field)[key]
	if entry == nil {
		entry = new(T)
		(*field)[key] = entry
	}
	return entry
}
