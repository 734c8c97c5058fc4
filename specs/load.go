package specs

import (
	"context"

	"github.com/recordmill/recordmill/internal/operators"
)

// Load reads a spec from local disk or a bucket. Vars fill ${NAME} in its paths.
//
// A wrong spec gives an error of type [Problems], and with it whatever part of
// the spec is sound, or nil.
func Load(ctx context.Context, path string, vars map[string]string) (*Spec, error) {
	spec, err := operators.Checked(operators.Loader(vars).Read(ctx, path))
	return (*Spec)(spec), err
}

// Parse is [Load] for a spec that is already in memory. Its paths are relative to the working folder.
func Parse(data []byte) (*Spec, error) {
	spec, err := operators.Checked(operators.Loader(nil).Parse(data))
	return (*Spec)(spec), err
}
