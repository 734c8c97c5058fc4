package storage

import (
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/recordmill/recordmill/internal/testkit/seeded"
)

func TestLocalPathsAreThoseOfPackageFilepath(t *testing.T) {
	paths := rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{"/", "/", ".", "..", "a", "b.c"}), 0, 6), func(parts []string) string {
		return strings.Join(parts, "")
	})
	seeded.Check(t, func(t *rapid.T) {
		for range 50 {
			p, name := paths.Draw(t, "path"), paths.Draw(t, "name")
			own, _ := Abs(p)
			theirs, _ := filepath.Abs(p)
			got, want := [3]string{Dir(p), Join(p, name), own}, [3]string{filepath.Dir(p), filepath.Join(p, name), theirs}
			if got != want {
				t.Fatalf("Dir, Join and Abs give %q, want %q", got, want)
			}
		}
	})
}
