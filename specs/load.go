package specs

import (
	"context"

	"gopkg.in/yaml.v3"

	"github.com/recordmill/recordmill/internal/display"
	"github.com/recordmill/recordmill/internal/storage"
)

// maxFileSize bounds a spec and each file of names.
const maxFileSize = 16 << 20

// Load reads a spec from local disk or a bucket. Vars fill ${NAME} in its paths.
//
// A wrong spec gives an error of type [Problems], and with it whatever part of
// the spec is sound, or nil.
func Load(ctx context.Context, path string, vars map[string]string) (*Spec, error) {
	data, err := storage.ReadAtMost(ctx, path, maxFileSize)
	if err != nil {
		return nil, err
	}
	return parse(ctx, path, data, vars)
}

// Parse is [Load] for a spec that is already in memory. Its paths are relative to the working folder.
func Parse(data []byte) (*Spec, error) { return parse(context.Background(), "spec", data, nil) }

func parse(ctx context.Context, path string, data []byte, vars map[string]string) (*Spec, error) {
	d := &decoder{ctx: ctx, file: path, vars: vars, budget: maxNodes}
	root, err := parseYAML(data)
	if err != nil {
		return nil, Problems{syntaxProblem(path, data, err)}
	}
	var spec *Spec
	if expandedSize(root, map[*yaml.Node]int{}) <= maxNodes {
		spec = d.spec(root)
	}
	if spec == nil || d.budget < 0 {
		return nil, Problems{{d.position(root), "the spec expands to more than " + display.Number(maxNodes) + " values; look for aliases that nest"}}
	}
	spec.Features = spec.check(&d.problems)
	return spec, d.problems.Err()
}
