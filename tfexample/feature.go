package tfexample

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
)

// Value is a type in which a [Feature] stores values.
type Value interface{ int64 | float32 | []byte }

// Scalar is a type that can be written to a [Feature]. Booleans and integers are
// stored as int64, a uint64 by its bits; floats are narrowed to float32; strings
// and byte slices are copied. A []byte is one value, unless it is spread with "...".
type Scalar interface {
	~bool | ~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr |
		~float32 | ~float64 | ~string | ~[]byte
}

// FeatureValues returns f's own slice of values, so that changing an element changes f.
// A feature with no kind has no values; one of another kind gives a [*KindError].
func FeatureValues[T Value](f *Feature) (values []T, err error) {
	var want Kind
	switch typed := any(&values).(type) {
	case *[]int64:
		want, *typed = Int64Kind, f.GetInt64List().GetValue()
	case *[]float32:
		want, *typed = FloatKind, f.GetFloatList().GetValue()
	case *[][]byte:
		want, *typed = BytesKind, f.GetBytesList().GetValue()
	}
	return values, checkKind(want, KindOf(f))
}

// NewFeature returns a feature that holds values. With none it still has T's kind.
func NewFeature[T Scalar](values ...T) *Feature {
	f := new(Feature)
	AppendFeature(f, values...)
	return f
}

// SetFeature replaces the values of f.
func SetFeature[T Scalar](f *Feature, values ...T) {
	f.Kind = nil
	AppendFeature(f, values...)
}

// AppendFeature adds values to f. Any that it had of another kind are dropped.
func AppendFeature[T Scalar](f *Feature, values ...T) {
	switch reflect.TypeFor[T]().Kind() {
	case reflect.String, reflect.Slice:
		if f.GetBytesList() == nil {
			f.Kind = &Feature_BytesList{BytesList: new(BytesList)}
		}
		appendAs(&f.GetBytesList().Value, values, toBytes)
	case reflect.Float32, reflect.Float64:
		if f.GetFloatList() == nil {
			f.Kind = &Feature_FloatList{FloatList: new(FloatList)}
		}
		appendNumbers(&f.GetFloatList().Value, values, toFloat)
	default:
		if f.GetInt64List() == nil {
			f.Kind = &Feature_Int64List{Int64List: new(Int64List)}
		}
		appendNumbers(&f.GetInt64List().Value, values, toInt64)
	}
}

func appendNumbers[V int64 | float32, T Scalar](list *[]V, values []T, convert func(reflect.Value) V) {
	if same, ok := any(values).([]V); ok {
		*list = append(*list, same...)
		return
	}
	appendAs(list, values, convert)
}

// appendAs goes through reflection because a type switch would miss named types.
func appendAs[V Value, T Scalar](list *[]V, values []T, convert func(reflect.Value) V) {
	*list = slices.Grow(*list, len(values))
	elements := reflect.ValueOf(values)
	for i := range values {
		*list = append(*list, convert(elements.Index(i)))
	}
}

func toBytes(v reflect.Value) []byte {
	if v.Kind() == reflect.String {
		return []byte(v.String())
	}
	return bytes.Clone(v.Bytes())
}

func toFloat(v reflect.Value) float32 { return float32(v.Float()) }

func toInt64(v reflect.Value) int64 {
	switch {
	case v.CanInt():
		return v.Int()
	case v.CanUint():
		return int64(v.Uint())
	case v.Bool():
		return 1
	}
	return 0
}

// Kind is the type of a feature's values.
type Kind uint8

// Each kind is the field number of its list in a [Feature].
const (
	NoKind Kind = iota
	BytesKind
	FloatKind
	Int64Kind
)

// String returns "none", "bytes", "float" or "int64".
func (k Kind) String() string {
	if k > Int64Kind {
		return fmt.Sprintf("Kind(%d)", uint8(k))
	}
	return [...]string{"none", "bytes", "float", "int64"}[k]
}

// KindOf returns the kind of f, which may be nil.
func KindOf(f *Feature) Kind {
	switch f.GetKind().(type) {
	case *Feature_BytesList:
		return BytesKind
	case *Feature_FloatList:
		return FloatKind
	case *Feature_Int64List:
		return Int64Kind
	}
	return NoKind
}

// A KindError reports that values of one kind were asked of a feature of another.
type KindError struct{ Want, Got Kind }

func (e *KindError) Error() string { return fmt.Sprintf("want %s values, got %s", e.Want, e.Got) }

// checkKind lets a feature with no kind pass for an empty list of any.
func checkKind(want, got Kind) error {
	if got == want || got == NoKind {
		return nil
	}
	return &KindError{Want: want, Got: got}
}
