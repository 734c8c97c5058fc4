package features

import (
	"slices"

	"github.com/recordmill/recordmill/internal/schema"
)

// withExactFloats gives each float64 the encoding that keeps all its digits in an Example.
// Records reach a Parquet file as Examples, and there it is a plain double.
func withExactFloats(asked []schema.Feature) []schema.Feature {
	exact := slices.Clone(asked)
	for i := range exact {
		f := &exact[i]
		if f.IsGroup() {
			f.Features = withExactFloats(f.Features)
		} else if f.DType == schema.Float64 && f.Encoding == "" && !f.Narrow && f.Quantiles == 0 {
			f.Encoding = schema.RawBytes
		}
	}
	return exact
}
