//go:build kafka

package kafka

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/recordmill/recordmill/integration/internal/rig"
	"github.com/recordmill/recordmill/shards"
)

// A topic is named for its test, and has a folder with a spec that reads it.
type topic struct {
	rig.Shell
	t        *testing.T
	producer *kgo.Client
	sent     int
	// committed holds the messages that the dataset must have, as cat prints them.
	committed []string
}

func newTopic(t *testing.T, options ...kgo.Opt) *topic {
	producer, err := kgo.NewClient(append(options, kgo.SeedBrokers(broker), kgo.DefaultProduceTopic(t.Name()), kgo.AllowAutoTopicCreation())...)
	rig.Must(t, err)
	t.Cleanup(producer.Close)
	spec := fmt.Sprintf("{name: ids, input: {paths: 'kafka://%s/%s'}, output: {dir: out}, features: {id: int64}}", broker, t.Name())
	return &topic{Shell: rig.Shell{Dir: rig.Files{"spec.yaml": []byte(spec)}.OnDisk(t)}, t: t, producer: producer}
}

func (p *topic) send(count int) (messages []string, _ error) {
	var records []*kgo.Record
	for ; count > 0; count, p.sent = count-1, p.sent+1 {
		message := fmt.Sprintf(`{"id":%d}`, p.sent)
		messages, records = append(messages, message), append(records, kgo.KeyStringRecord(message, message))
	}
	return messages, p.producer.ProduceSync(p.t.Context(), records...).FirstErr()
}

func (p *topic) commit(count int) {
	messages, err := p.send(count)
	rig.Must(p.t, err)
	p.committed = append(p.committed, messages...)
}

func (p *topic) transact(count int, end kgo.TransactionEndTry) error {
	if err := p.producer.BeginTransaction(); err != nil {
		return err
	}
	messages, err := p.send(count)
	if err != nil {
		return err
	} else if end == kgo.TryCommit {
		p.committed = append(p.committed, messages...)
	}
	return p.producer.EndTransaction(p.t.Context(), end)
}

func (p *topic) isCaughtUp() bool {
	m, err := shards.ReadManifest(p.t.Context(), filepath.Join(p.Dir, "out"))
	return err == nil && m.Records() >= int64(len(p.committed))
}

func (p *topic) checkDataset() {
	p.Run(p.t, "verify", "out").Succeeds()
	got := strings.Fields(p.Run(p.t, "cat", "out").Succeeds().Stdout)
	if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(p.committed))) {
		p.t.Fatalf("the dataset has %d records, %d of them distinct; %d were committed", len(got), len(slices.Compact(got)), len(p.committed))
	}
}

func TestKillsLoseAndDoubleNothing(t *testing.T) {
	p := newTopic(t, kgo.TransactionalID("producer"))
	rig.Must(t, p.transact(10, kgo.TryCommit))
	var isDone atomic.Bool
	var producing sync.WaitGroup
	var failure error
	producing.Go(func() {
		for random := rand.New(rand.NewPCG(1, 1)); !isDone.Load() && failure == nil; time.Sleep(5 * time.Millisecond) {
			failure = p.transact(1+random.IntN(200), random.IntN(3) > 0)
		}
	})
	// A watch is always at work, and the kills spread over the time that this machine takes for a start and two rounds.
	began := time.Now()
	p.Run(t, "--spec=spec.yaml", "--append").Succeeds()
	span, random, published := 3*time.Since(began), rand.New(rand.NewPCG(2, 2)), 0
	for range 100 {
		watch := p.Start(t, "--spec=spec.yaml", "--watch=1ms", "--max_wait=1ms", "--json")
		time.Sleep(time.Duration(random.Int64N(int64(span))))
		_ = watch.Process.Kill() // if it has ended, its result says why
		result := watch.Result()
		if published += strings.Count(result.Stdout, `"appended"`); result.Code != -1 {
			t.Errorf("a watch ended by itself: %s", result)
			break
		}
	}
	isDone.Store(true)
	producing.Wait()
	rig.Must(t, failure)
	rig.Eventually(t, "the last transaction is seen", func() bool {
		p.Run(t, "--spec=spec.yaml", "--append").Succeeds()
		return p.isCaughtUp()
	})
	if p.checkDataset(); published == 0 || p.sent == len(p.committed) {
		t.Errorf("the watches published %d times, and %d messages were aborted", published, p.sent-len(p.committed))
	}
	t.Logf("%d appends; %d of %d messages were committed", published, len(p.committed), p.sent)
}

func TestAWatchOutlivesTheBroker(t *testing.T) {
	p := newTopic(t)
	p.commit(100)
	watch := p.Start(t, "--spec=spec.yaml", "--watch=50ms")
	rig.Eventually(t, "the first messages are in", p.isCaughtUp)
	rig.Must(t, restartBroker(func() { p.Run(t, "check", "--spec=spec.yaml").Fails(1, broker, "connection refused") }))
	p.commit(100)
	rig.Eventually(t, "the later messages are in", p.isCaughtUp)
	rig.Must(t, watch.Process.Signal(syscall.SIGTERM))
	watch.Result().Succeeds()
	p.checkDataset()
}

func TestInferWritesASpecForATopic(t *testing.T) {
	p := newTopic(t)
	p.commit(20)
	spec := p.Run(t, "infer", "kafka://"+broker+"/"+t.Name()).Succeeds()
	if strings.Contains(spec.Stderr, "warning") {
		t.Error(spec)
	}
	rig.Must(t, os.WriteFile(filepath.Join(p.Dir, "spec.yaml"), []byte(spec.Stdout), 0o666))
	if preview := p.Run(t, "preview", "--spec=spec.yaml").Succeeds(); !strings.Contains(preview.Stdout, ": offset 0") {
		t.Error(preview)
	}
	p.Run(t, "--spec=spec.yaml", "--append", "--output=out").Succeeds()
	p.checkDataset()
}

func TestEveryCommandTakesADatasetThatHasOnlyOffsets(t *testing.T) {
	p := newTopic(t)
	_, err := p.send(5)
	rig.Must(t, err)
	for _, call := range []string{"--spec=spec.yaml --append --start=latest", "verify out", "cat out", "inspect out --html=a.html", "diff out out --html=b.html"} {
		p.Run(t, strings.Fields(call)...).Succeeds()
	}
	p.commit(5)
	p.Run(t, "--spec=spec.yaml", "--append", "--start=latest").Succeeds()
	p.checkDataset()
}

func TestRemovedMessagesAreNoticed(t *testing.T) {
	p := newTopic(t, kgo.RecordPartitioner(kgo.ManualPartitioner()))
	p.commit(10)
	p.Run(t, "--spec=spec.yaml", "--append").Succeeds()
	_, err := p.send(5)
	rig.Must(t, err)
	p.commit(5)
	removal := kmsg.NewPtrDeleteRecordsRequest()
	removal.Topics = []kmsg.DeleteRecordsRequestTopic{{Topic: t.Name(), Partitions: []kmsg.DeleteRecordsRequestTopicPartition{{Offset: 15}}}}
	_, err = removal.RequestWith(t.Context(), p.producer)
	rig.Must(t, err)
	if result := p.Run(t, "--spec=spec.yaml", "--append"); result.Code != 1 || !strings.Contains(result.Stderr, "partition 0: the offsets 10 to 14") {
		t.Fatal(result)
	}
	p.Run(t, "--spec=spec.yaml", "--append", "--skip_lost").Succeeds()
	p.checkDataset()
}
