//go:build release

package release

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// changedSpecs has the release's ready specs that are now refused or give other records: a file's name, and why.
// They are not built again for comparison, but the datasets that the release made of them must still be read.
var changedSpecs = map[string]string{"photos.yaml": "its JPEG files are encoded anew"}

// changedFacts has what no longer holds of the Go API. Each begins with a name that the changelog must give.
var changedFacts = []string{"shards.FormatVersion is the constant untyped int 1", "specs.Pack is comparable"}

func TestTheChangelogNamesEachChangedFact(t *testing.T) {
	changelog, err := os.ReadFile("../../CHANGELOG.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, fact := range changedFacts {
		if name := strings.Fields(fact)[0]; !strings.Contains(string(changelog), "`"+name+"`") {
			t.Errorf("CHANGELOG.md does not name %s", name)
		}
	}
}

// refusedAppends has the ready specs whose datasets no longer take a second copy of their data,
// with the way out that the refusal must name.
var refusedAppends = map[string]string{
	"census.yaml":    "--overwrite",
	"episodes.yaml":  "within: append",
	"movielens.yaml": "within: append",
	"windows.yaml":   "within: append",
}

func TestTheChangelogNamesEachChangedSpec(t *testing.T) {
	all := maps.Clone(refusedAppends)
	maps.Copy(all, changedSpecs)
	eachRelease(t, func(t *testing.T, old release) {
		for name, why := range all {
			if _, err := os.Stat(filepath.Join(string(old), "specs", name)); err != nil {
				t.Errorf("%s is none of the release's specs: %v", name, err)
			}
			changelog, err := os.ReadFile("../../CHANGELOG.md")
			if err != nil {
				t.Fatal(err)
			}
			if !regexp.MustCompile(`\b` + regexp.QuoteMeta(name) + `\b`).Match(changelog) {
				t.Errorf("CHANGELOG.md does not name %s, which has changed: %s", name, why)
			}
		}
	})
}
