//go:build release

package release

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/recordmill/recordmill/integration/internal/rig"
)

// A trial is one of a release's ready specs, in a folder with a copy of them all and of their data.
type trial struct {
	old         release
	before, now rig.Shell
	// spec is the file's name.
	spec string
}

// build returns the arguments that build the spec below a folder into another.
func (r trial) build(folder, output string, flags ...string) []string {
	spec := filepath.Join(folder, "specs", r.spec)
	return append([]string{"--spec=" + spec, "--output=" + output, "--json"}, flags...)
}

func (r trial) copyInto(t *testing.T, folder string) {
	for _, part := range []string{"specs", "examples/data"} {
		rig.Must(t, os.CopyFS(filepath.Join(r.now.Dir, folder, part), os.DirFS(filepath.Join(string(r.old), part))))
	}
}

// eachSpec runs a test for each of a release's ready specs, but for those that are left out.
func eachSpec(t *testing.T, leftOut map[string]string, test func(*testing.T, trial)) {
	eachRelease(t, func(t *testing.T, old release) {
		specs, err := filepath.Glob(filepath.Join(string(old), "specs", "*.yaml"))
		if len(specs) == 0 {
			t.Fatal("the release has no specs", err)
		}
		for _, path := range specs {
			name := filepath.Base(path)
			if _, isLeftOut := leftOut[name]; isLeftOut {
				continue
			}
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				dir := t.TempDir()
				r := trial{old: old, before: old.shell(dir), now: rig.Shell{Dir: dir}, spec: name}
				r.copyInto(t, ".")
				test(t, r)
			})
		}
	})
}

var shardName = regexp.MustCompile(`\.(tfrecord|array_record)-`)

// wantSameShards compares the shards and their indexes in the folders old and new.
func wantSameShards(t *testing.T, dir string) {
	t.Helper()
	want, got := rig.ReadFolder(t, filepath.Join(dir, "old")), rig.ReadFolder(t, filepath.Join(dir, "new"))
	isOther := func(name string) bool { return !shardName.MatchString(name) }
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

var variants = [][]string{
	nil,
	{"--shuffle", "--seed=3", "--num_shards=2"},
	{"--compression=none", "--index", "--shard_size=1KiB"},
	{"--container=array_record"},
}

func TestShardsKeepTheirBytes(t *testing.T) {
	eachSpec(t, changedSpecs, func(t *testing.T, r trial) {
		for _, flags := range variants {
			r.before.Run(t, append(r.build(".", "old", flags...), "--overwrite")...).Succeeds()
			r.now.Run(t, append(r.build(".", "new", flags...), "--overwrite")...).Succeeds()
			wantSameShards(t, r.now.Dir)
		}
	})
}

func TestAStoredDatasetVerifiesPrintsAndIsUpToDate(t *testing.T) {
	// The limit leaves enough rows for a window of windows.yaml.
	all := append(variants, []string{"--append"}, []string{"--compression=gzip", "--index=false", "--limit=25"})
	eachSpec(t, nil, func(t *testing.T, r trial) {
		for _, flags := range all {
			r.before.Run(t, append(r.build(".", "old", flags...), "--force")...).Reports("built")
			r.now.Run(t, "verify", "old").Succeeds()
			r.now.Run(t, "inspect", "old").Succeeds()
			for _, format := range []string{"--format=jsonl", "--format=instances"} {
				want := r.before.Run(t, "cat", "old", format).Succeeds()
				got := r.now.Run(t, "cat", "old", format).Succeeds()
				if got.Stdout != want.Stdout || want.Stdout == "" {
					t.Errorf("cat gives\n%s\nwant\n%s", got.Stdout, want.Stdout)
				}
			}
			if _, isChanged := changedSpecs[r.spec]; !isChanged {
				r.now.Run(t, r.build(".", "old", flags...)...).Reports("up_to_date")
			}
		}
	})
}

// newArticle is the one record of an append that dedup lets through. The stored keys must drop all the others.
const newArticle = `{"id": 99, "topic": "earth", "text": "A glacier moves a few metres a year, and grinds its bed."}`

// The new input is a second copy of all the data, which a second copy of the spec reads in its own way,
// be it an archive, a folder of images, or a file with columns of its own.
func TestAStoredDatasetGrowsAsItWouldHave(t *testing.T) {
	eachSpec(t, changedSpecs, func(t *testing.T, r trial) {
		r.copyInto(t, "more")
		articles := filepath.Join(r.now.Dir, "more/examples/data/articles/new.jsonl")
		rig.Must(t, os.WriteFile(articles, []byte(newArticle), 0o644))

		for _, container := range []string{"--container=tfrecord", "--container=array_record"} {
			for _, output := range []string{"old", "new"} {
				rig.Must(t, os.RemoveAll(filepath.Join(r.now.Dir, output)))
				r.before.Run(t, r.build(".", output, container, "--append")...).Reports("built")
			}
			want := r.before.Run(t, r.build("more", "old", container, "--append")...).Reports("appended")
			if wayOut, isRefused := refusedAppends[r.spec]; isRefused {
				r.wantRefusal(t, wayOut, r.build("more", "new", container, "--append"))
				continue
			}
			got := r.now.Run(t, r.build("more", "new", container, "--append")...).Reports("appended")
			if got != want || got.Records == 0 {
				t.Errorf("%s: got %+v, want %+v", container, got, want)
			}
			wantSameShards(t, r.now.Dir)
			r.now.Run(t, "verify", "new").Succeeds()
			r.now.Run(t, r.build("more", "new", container, "--append")...).Reports("up_to_date")
		}
	})
}

// wantRefusal runs a build that must fail, name a way out, and leave the dataset in the folder new as it was.
func (r trial) wantRefusal(t *testing.T, wayOut string, build []string) {
	t.Helper()
	folder := filepath.Join(r.now.Dir, "new")
	before := rig.ReadFolder(t, folder)
	if result := r.now.Run(t, build...); result.Code == 0 || !strings.Contains(result.Stderr, wayOut) {
		t.Errorf("want a refusal that names %q, got %s", wayOut, result)
	}
	after := rig.ReadFolder(t, folder)
	for name, data := range before {
		if !bytes.Equal(after[name], data) {
			t.Errorf("the refused build changed %s", name)
		}
	}
	r.now.Run(t, "verify", "new").Succeeds()
}
