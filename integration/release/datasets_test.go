//go:build release

package release

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/recordmill/recordmill/integration/internal/rig"
	"github.com/recordmill/recordmill/shards"
)

// eachSpec runs a test for each of a release's ready specs, in a copy of them and of their data.
func eachSpec(t *testing.T, test func(t *testing.T, before, now rig.Shell, spec string)) {
	eachRelease(t, func(t *testing.T, old release) {
		specs, err := filepath.Glob(filepath.Join(string(old), "specs", "*.yaml"))
		if len(specs) == 0 {
			t.Fatal("the release has no specs", err)
		}
		for _, path := range specs {
			t.Run(filepath.Base(path), func(t *testing.T) {
				t.Parallel()
				dir := t.TempDir()
				for _, folder := range []string{"specs", "examples/data"} {
					rig.Must(t, os.CopyFS(filepath.Join(dir, folder), os.DirFS(filepath.Join(string(old), folder))))
				}
				test(t, old.shell(dir), rig.Shell{Dir: dir}, "--spec=specs/"+filepath.Base(path))
			})
		}
	})
}

// wantSameShards compares the shards and their indexes in the folders old and new.
func wantSameShards(t *testing.T, dir string) {
	t.Helper()
	want, got := rig.ReadFolder(t, filepath.Join(dir, "old")), rig.ReadFolder(t, filepath.Join(dir, "new"))
	isOther := func(name string) bool { return !strings.Contains(name, ".tfrecord-") }
	names := slices.DeleteFunc(want.Names(), isOther)
	if len(names) == 0 || !slices.Equal(slices.DeleteFunc(got.Names(), isOther), names) {
		t.Fatalf("got the files %q, want %q", got.Names(), want.Names())
	}
	for _, name := range names {
		if !bytes.Equal(got[name], want[name]) {
			t.Errorf("%s differs from the release's", name)
		}
	}
}

var variants = [][]string{nil, {"--shuffle", "--seed=3", "--num_shards=2"}, {"--compression=none", "--index", "--shard_size=1KiB"}}

func TestShardsKeepTheirBytes(t *testing.T) {
	eachSpec(t, func(t *testing.T, before, now rig.Shell, spec string) {
		for _, flags := range variants {
			before.Run(t, append([]string{spec, "--output=old", "--overwrite"}, flags...)...).Succeeds()
			now.Run(t, append([]string{spec, "--output=new", "--overwrite"}, flags...)...).Succeeds()
			wantSameShards(t, now.Dir)
		}
	})
}

func TestAStoredDatasetVerifiesPrintsAndIsUpToDate(t *testing.T) {
	eachSpec(t, func(t *testing.T, before, now rig.Shell, spec string) {
		for _, flags := range append(variants, []string{"--append"}, []string{"--compression=gzip", "--index=false", "--limit=2"}) {
			build := append([]string{spec, "--output=old", "--json"}, flags...)
			before.Run(t, append(build, "--overwrite")...).Reports("built")
			now.Run(t, "verify", "old").Succeeds()
			now.Run(t, "inspect", "old").Succeeds()
			for _, format := range []string{"--format=jsonl", "--format=instances"} {
				want, got := before.Run(t, "cat", "old", format).Succeeds(), now.Run(t, "cat", "old", format).Succeeds()
				if got.Stdout != want.Stdout || want.Stdout == "" {
					t.Errorf("cat gives\n%s\nwant\n%s", got.Stdout, want.Stdout)
				}
			}
			now.Run(t, build...).Reports("up_to_date")
		}
	})
}

func TestAStoredDatasetGrowsAsItWouldHave(t *testing.T) {
	eachSpec(t, func(t *testing.T, before, now rig.Shell, spec string) {
		for _, output := range []string{"--output=old", "--output=new"} {
			before.Run(t, spec, output, "--append").Succeeds()
		}
		m, err := shards.ReadManifest(t.Context(), filepath.Join(now.Dir, "new"))
		rig.Must(t, err)
		// The new input stands beside the first, where the files that it names are.
		first := m.Inputs[0]
		more := filepath.Join(filepath.Dir(first.Name), "more-"+filepath.Base(first.Name))
		data, err := os.ReadFile(first.Name)
		rig.Must(t, err)
		rig.Must(t, os.WriteFile(more, data, 0o644))

		appended := []string{spec, "--append", "--json", "--input=" + first.Split + "=" + more}
		want := before.Run(t, append(appended, "--output=old")...).Reports("appended")
		if got := now.Run(t, append(appended, "--output=new")...).Reports("appended"); got != want || got.Records == 0 {
			t.Errorf("got %+v, want %+v", got, want)
		}
		wantSameShards(t, now.Dir)
		now.Run(t, "verify", "new").Succeeds()
	})
}
