//go:build prism

package prism

import (
	"net"
	"strings"
	"testing"

	"github.com/recordmill/recordmill/integration/internal/rig"
)

func TestMain(m *testing.M) { rig.Main(m, rig.StartGCS) }

func TestEveryStageGivesTheSameBytesOnPrism(t *testing.T) {
	onPrism := []string{"--runner=prism", "--endpoint=" + Endpoint(t), "--environment_type=LOOPBACK"}
	rig.EachStagedSample(t, func(t *testing.T, files rig.Files, flags []string) {
		bucket := rig.GCS.NewBucket(t, files)
		rig.Shell{}.Run(t, append(bucket.Build(flags...), onPrism...)...).Succeeds()
		rig.SameDataset(t, bucket.Read("out"), files.BuildLocally(t, flags...))
	})
}

func TestPrismStartsOnlyWhereLoopbackIsAlone(t *testing.T) {
	loopback := net.Interface{Name: "lo", Flags: net.FlagLoopback | net.FlagUp}
	if err := checkInterfaces([]net.Interface{loopback}); err != nil {
		t.Error(err)
	}
	err := checkInterfaces([]net.Interface{loopback, {Name: "eth0"}})
	if err == nil || !strings.Contains(err.Error(), "eth0") {
		t.Errorf("got %v", err)
	}
}
