//go:build release

package release

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/recordmill/recordmill/integration/internal/rig"
)

var (
	commandLine = regexp.MustCompile(`(?m)^  ([a-z]+)  `)
	// A flag is matched with the "=" that shows it to take a value.
	flagLine = regexp.MustCompile(`(?m)^  (--[\w.-]+=?)`)
)

func listed(t *testing.T, shell rig.Shell, line *regexp.Regexp, args ...string) (names []string) {
	t.Helper()
	for _, match := range line.FindAllStringSubmatch(shell.Run(t, args...).Succeeds().Stdout, -1) {
		names = append(names, match[1])
	}
	return names
}

func wantAll(t *testing.T, what string, got, want []string) {
	t.Helper()
	for _, name := range want {
		if !slices.Contains(got, name) {
			t.Errorf("%s: %s is gone", what, name)
		}
	}
}

func TestEveryCommandAndFlagStays(t *testing.T) {
	eachRelease(t, func(t *testing.T, old release) {
		flags := 0
		for _, command := range append(listed(t, old.shell(""), commandLine, "help"), "beam") {
			want := listed(t, old.shell(""), flagLine, "help", command)
			wantAll(t, command, listed(t, rig.Shell{}, flagLine, "help", command), want)
			flags += len(want)
		}
		if flags < 50 {
			t.Errorf("found only %d flags in the release's help", flags)
		}
	})
}

// paths returns the path of each key in a JSON text.
func paths(t *testing.T, text string) (found []string) {
	t.Helper()
	var walk func(prefix string, value any)
	walk = func(prefix string, value any) {
		switch v := value.(type) {
		case map[string]any:
			for key, member := range v {
				found = append(found, prefix+"/"+key)
				walk(prefix+"/"+key, member)
			}
		case []any:
			for _, element := range v {
				walk(prefix, element)
			}
		}
	}
	var value any
	rig.Must(t, json.Unmarshal([]byte(text), &value))
	walk("", value)
	return found
}

var propertyName = regexp.MustCompile(`/properties/(\w+)$`)

// specKeys names each key of the schema with the key that it stands under, so that the schema's own layout may change.
func specKeys(t *testing.T, shell rig.Shell) (keys []string) {
	for _, path := range paths(t, shell.Run(t, "schema").Succeeds().Stdout) {
		if propertyName.MatchString(path) {
			keys = append(keys, strings.NewReplacer("/properties", "", "/anyOf", "", "/allOf", "").Replace(path))
		}
	}
	return keys
}

func TestEverySpecKeyStays(t *testing.T) {
	eachRelease(t, func(t *testing.T, old release) {
		want := specKeys(t, old.shell(""))
		if !slices.Contains(want, "/output/num_shards") {
			t.Fatalf("the release's keys are %v", want)
		}
		wantAll(t, "the spec", specKeys(t, rig.Shell{}), want)
	})
}

func TestExitCodesAndJSONKeysStay(t *testing.T) {
	files := rig.Sample()
	files["data/c.jsonl"] = []byte(rig.BadRecord)
	eachRelease(t, func(t *testing.T, old release) {
		before, now := old.shell(files.OnDisk(t)), rig.Shell{Dir: files.OnDisk(t)}
		var codes []int
		for _, call := range []string{
			"build", "check", "check --max_bad_records=1", "build --max_bad_records=1", "build --max_bad_records=1",
			"build --max_bad_records=1 --shuffle", "build --max_bad_records=1 --append --overwrite", "build --no_such_flag", "build --input=none",
		} {
			args := append(strings.Fields(call), "--json", "--spec=spec.yaml")
			want, got := before.Run(t, args...), now.Run(t, args...)
			if got.Code != want.Code {
				t.Errorf("%s: got %s\nwant %s", call, got, want)
			}
			wantAll(t, call, paths(t, got.Stdout), paths(t, want.Stdout))
			codes = append(codes, want.Code)
		}
		if !slices.Equal(codes, []int{1, 1, 0, 0, 0, 2, 0, 2, 1}) {
			t.Errorf("the release's exit codes are %v", codes)
		}
	})
}
