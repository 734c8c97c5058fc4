//go:build cloud

package cloud

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/recordmill/recordmill/integration/internal/rig"
)

// shortLease spares a test the wait for a lease to end or be renewed.
const shortLease = "--lease=2s"

func stagesAFile(r rig.Request) bool { return r.Writes("/files/") }

// onceFree repeats a build for as long as another's lease stands in its way.
func onceFree(t *testing.T, args []string) (result rig.Result) {
	t.Helper()
	rig.Eventually(t, "the lease has ended", func() bool {
		result = shell.Run(t, args...)
		return !strings.Contains(result.Stderr, "its lease ends at")
	})
	return result
}

func TestSecondBuildIsTurnedAway(t *testing.T) {
	onEachCloud(t, func(t *testing.T, cloud *rig.Cloud) {
		bucket, gate := cloud.NewBucket(t, rig.Sample()), cloud.Gate(t, stagesAFile)
		first := gate.Start(t, bucket.Build("--lease=1h")...)
		first.Reach(gate.Reached)
		shell.Run(t, bucket.Build("--overwrite", "--num_shards=2")...).Fails(1, "another build", "its lease ends at")
		gate.Open()
		first.Result().Reports("built")
		rig.SameDataset(t, bucket.Read("out"), rig.Sample().BuildLocally(t))
	})
}

func TestOneOfTwoBuildsThatSawAFreeOutputWins(t *testing.T) {
	onEachCloud(t, func(t *testing.T, cloud *rig.Cloud) {
		bucket := cloud.NewBucket(t, rig.Sample())
		takesLease := func(r rig.Request) bool { return r.Writes("/lease/") }
		loserGate, winnerGate := cloud.Gate(t, takesLease), cloud.Gate(t, stagesAFile)
		loser := loserGate.Start(t, bucket.Build("--num_shards=2")...)
		loser.Reach(loserGate.Reached)
		winner := winnerGate.Start(t, bucket.Build()...)
		winner.Reach(winnerGate.Reached)
		loserGate.Open()
		loser.Result().Fails(1, "another build")
		winnerGate.Open()
		winner.Result().Reports("built")
		rig.SameDataset(t, bucket.Read("out"), rig.Sample().BuildLocally(t))
	})
}

func TestDeadBuildIsResumedOnceItsLeaseEnds(t *testing.T) {
	onEachCloud(t, func(t *testing.T, cloud *rig.Cloud) {
		bucket, gate := cloud.NewBucket(t, rig.Sample()), cloud.Gate(t, stagesAFile)
		dead := gate.Start(t, bucket.Build(shortLease)...)
		dead.Reach(gate.Reached)
		rig.Must(t, dead.Process.Kill())
		rig.NoDataset(t, bucket.Read("out"))
		if report := onceFree(t, bucket.Build()).Reports("built"); report.ReusedRanges != 1 {
			t.Errorf("reused %d ranges, want 1", report.ReusedRanges)
		}
		rig.SameDataset(t, bucket.Read("out"), rig.Sample().BuildLocally(t))
	})
}

func TestNextRunCompletesASwap(t *testing.T) {
	onEachCloud(t, func(t *testing.T, cloud *rig.Cloud) {
		bucket := cloud.NewBucket(t, rig.Sample())
		shell.Run(t, bucket.Build("--num_shards=2")...).Reports("built")
		gate := cloud.Gate(t, func(r rig.Request) bool { return r.Writes("out/sample-train") })
		dead := gate.Start(t, bucket.Build("--num_shards=3", "--overwrite", shortLease)...)
		dead.Reach(gate.Reached)
		rig.Must(t, dead.Process.Kill())
		for _, name := range []string{"manifest.json", "dataset_info.json"} {
			if _, err := bucket.Get(bucket.Name, "out/"+name); err == nil {
				t.Errorf("a half-swapped folder has a %s", name)
			}
		}
		onceFree(t, bucket.Build("--num_shards=3")).Reports("up_to_date")
		rig.SameDataset(t, bucket.Read("out"), rig.Sample().BuildLocally(t, "--num_shards=3"))
	})
}

func TestBuildThatStalledPastItsLeaseCannotHarmItsSuccessor(t *testing.T) {
	onEachCloud(t, func(t *testing.T, cloud *rig.Cloud) {
		want := rig.Sample().BuildLocally(t)
		for _, key := range []string{"files/", "publish.json", "out/sample-train"} {
			t.Run(fmt.Sprint("while writing ", strings.Trim(key, "/")), func(t *testing.T) {
				t.Parallel()
				bucket, gate := cloud.NewBucket(t, rig.Sample()), cloud.Gate(t, func(r rig.Request) bool { return r.Writes(key) })
				stalled := gate.Start(t, bucket.Build("--shuffle", shortLease)...)
				stalled.Reach(gate.Reached)
				onceFree(t, bucket.Build("--overwrite")).Reports("built")
				gate.Open()
				if result := stalled.Result(); result.Code != 1 {
					t.Errorf("want the stalled build to fail, got %s", result)
				}
				onceFree(t, bucket.Build()).Reports("up_to_date")
				rig.SameDataset(t, bucket.Read("out"), want)
			})
		}
	})
}

var expiryPattern = regexp.MustCompile(`"Expires":"[^"]+"`)

func TestLivingBuildRenewsItsLease(t *testing.T) {
	onEachCloud(t, func(t *testing.T, cloud *rig.Cloud) {
		var expiries sync.Map
		var distinct atomic.Int64
		isNew := func(lease []byte) bool {
			_, seen := expiries.LoadOrStore(string(expiryPattern.Find(lease)), true)
			return !seen
		}
		renewed := make(chan struct{})
		slow := cloud.Proxy(t, func(w http.ResponseWriter, r rig.Request, server http.Handler) {
			if r.Writes("/lease/") && isNew(r.Content) && distinct.Add(1) == 3 {
				close(renewed)
			} else if stagesAFile(r) {
				select {
				case <-renewed:
				case <-r.Context().Done():
				}
			}
			server.ServeHTTP(w, r.Request)
		})
		bucket := cloud.NewBucket(t, rig.Sample())
		slow.Run(t, bucket.Build(shortLease)...).Reports("built")
		rig.SameDataset(t, bucket.Read("out"), rig.Sample().BuildLocally(t))
	})
}
