//go:build cloud

package cloud

import (
	"path/filepath"
	"testing"

	"github.com/recordmill/recordmill/integration/internal/rig"
)

func TestADatasetIsKeptInABucket(t *testing.T) {
	onEachCloud(t, func(t *testing.T, cloud *rig.Cloud) {
		bucket := cloud.NewBucket(t, rig.Sample())
		out, frozen := bucket.URL("out"), bucket.URL("frozen")
		wantCount := func(dir, want string) {
			t.Helper()
			shell.Run(t, "verify", dir).Succeeds()
			if got := shell.Run(t, "cat", dir, "--count").Succeeds().Stdout; got != want+"\n" {
				t.Errorf("%s has %s records, want %s", dir, got, want)
			}
		}
		sync := bucket.Build("--sync", "--num_shards=3")
		shell.Run(t, sync...).Reports("built")
		shell.Run(t, "snapshot", out, frozen, "--json").Reports("copied")

		bucket.Write(rig.Files{"data/new.jsonl": rig.Records(1000, 50, 10)})
		shell.Run(t, sync...).Reports("synced")
		bucket.Write(rig.Files{"data/new.jsonl": rig.Records(1000, 20, 10)})
		shell.Run(t, sync...).Reports("synced")
		wantCount(out, "620")
		shell.Run(t, "delete", out, "--where=id < 250", "--json").Reports("deleted")
		wantCount(out, "370")
		shell.Run(t, "compact", out, "--json").Reports("compacted")
		wantCount(out, "370")

		local := filepath.Join(t.TempDir(), "copy")
		shell.Run(t, "snapshot", out, local).Succeeds()
		wantCount(local, "370")
		shell.Run(t, "snapshot", frozen, out, "--overwrite", "--json").Reports("rolled_back")
		wantCount(out, "600")
		wantCount(frozen, "600")
	})
}
