//go:build !prism

package transforms_test

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/recordmill/recordmill/specs"
	"github.com/recordmill/recordmill/transforms"
)

// Without the tag prism this binary does not link Prism, so a fault here cannot start one.
func TestABuildNeverStartsPrism(t *testing.T) {
	for _, name := range []string{"prism", "PrismRunner"} {
		p := newProject(t, "{name: ids, input: {paths: data}, features: {id: int64}}")
		p.write("a.jsonl", idLines(0, 2))
		_, err := p.try(p.ctx, transforms.Options{Runner: name})
		if !errors.As(err, new(specs.Problems)) || !strings.Contains(err.Error(), "needs Beam's flag --endpoint") {
			t.Errorf("%s: got %v", name, err)
		}
		if _, err := os.Stat(p.out); err == nil {
			t.Errorf("%s: the output was made", name)
		}
	}
}
