//go:build kafka

package kafka

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/recordmill/recordmill/integration/internal/rig"
)

// A broker that loses power loses what it had not yet written to disk, and gives those offsets to new messages.
func TestAPartitionThatWasTruncatedAndHasGrownIsNoticed(t *testing.T) {
	p := newTopic(t, kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.DisableIdempotentWrite())
	p.commit(6)
	segment := filepath.Join(logs, t.Name()+"-0", "00000000000000000000.log")
	written, err := os.Stat(segment)
	rig.Must(t, err)
	p.commit(4)
	p.Run(t, "--spec=spec.yaml", "--append").Succeeds()

	rig.Must(t, restartBroker(func() { rig.Must(t, os.Truncate(segment, written.Size())) }))
	p.commit(10)
	result := p.Run(t, "--spec=spec.yaml", "--append")
	if result.Code != 1 || !strings.Contains(result.Stderr, "partition 0: it was truncated to offset 6 and has grown again") {
		t.Fatal(result)
	}
	p.Run(t, "--spec=spec.yaml", "--append", "--skip_lost").Succeeds()
	p.checkDataset()

	// A new epoch alone is no loss, with or without messages in it.
	rig.Must(t, restartBroker(func() {}))
	rig.Eventually(t, "the partition has a leader", func() bool { return p.Run(t, "check", "--spec=spec.yaml").Code == 0 })
	p.Run(t, "--spec=spec.yaml", "--append", "--json").Reports("up_to_date")
	p.commit(3)
	p.Run(t, "--spec=spec.yaml", "--append", "--json").Reports("appended")
	p.checkDataset()
}
