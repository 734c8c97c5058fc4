package transforms_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/recordmill/recordmill/internal/sources/kafka"
	"github.com/recordmill/recordmill/shards"
	"github.com/recordmill/recordmill/transforms"
)

// elect begins a new leader epoch in partition 0.
func (p *topicProject) elect() {
	p.check(p.cluster.MoveTopicPartition("events", 0, 1-p.cluster.LeaderFor("events", 0)))
	p.producer = p.connect()
}

// startOver empties the topic, and takes it back to epoch 0. The fake broker cannot truncate.
// The topic gets a new ID that way, so the dataset forgets the old one.
func (p *topicProject) startOver() {
	p.check(p.cluster.DeleteTopic("events"))
	p.check(p.cluster.CreateTopic("events", 2, nil))
	p.producer = p.connect()
	p.editTopic(func(topic *shards.Topic) { topic.ID = "" })
}

func (p *topicProject) editTopic(edit func(*shards.Topic)) {
	m, err := shards.ReadManifest(p.ctx, p.out)
	p.check(err)
	edit(&m.Topics[0])
	text, err := json.Marshal(m)
	p.check(err)
	p.check(os.WriteFile(filepath.Join(p.out, "manifest.json"), text, 0o666))
}

func (p *topicProject) wantEpochs(result transforms.Result, status transforms.Status, want ...int32) {
	p.t.Helper()
	if got := result.Manifest.Topics[0].LeaderEpochs; result.Status != status || !slices.Equal(got, want) {
		p.t.Fatalf("got %s with the epochs %v, want %s with %v", result.Status, got, status, want)
	}
}

func TestAPartitionThatWasTruncatedAndHasGrownIsNoticed(t *testing.T) {
	// The partition ends before the dataset does, just there, and after it.
	for _, end := range []int{18, 20, 30} {
		p := newTopicProject(t, idFeature)
		p.send(idMessages(0, 0, 10)...)
		p.wantEpochs(p.build(appending), transforms.Built, 0, -1)

		p.startOver()
		p.send(idMessages(0, 0, 6)...)
		p.elect()
		p.send(idMessages(0, 16, end)...)
		p.fails(appending, "topic events, partition 0: it was truncated to offset 6 and has grown again, and the dataset ends at 10")
		p.wantEpochs(p.build(transforms.Options{Append: true, SkipLost: true}), transforms.Appended, 1, -1)
		p.has(idRange(0, 10), idRange(16, end))
		p.wantEpochs(p.build(appending), transforms.UpToDate, 1, -1)
	}
}

func TestAnEpochThatIsGoneIsNoticed(t *testing.T) {
	p := newTopicProject(t, idFeature)
	p.send(idMessages(0, 0, 5)...)
	p.elect()
	p.send(idMessages(0, 5, 10)...)
	p.build(appending)

	p.startOver()
	p.send(idMessages(0, 0, 5)...)
	p.send(idMessages(0, 20, 30)...)
	p.fails(appending, "partition 0: it has no message of the leader epoch 1")
	p.elect()
	p.elect()
	p.send(idMessages(0, 30, 31)...)
	p.fails(appending, "partition 0: it has no message of the leader epoch 1")
}

func TestNewLeadersLoseNothing(t *testing.T) {
	p := newTopicProject(t, idFeature)
	p.elect()
	p.send(idMessages(0, 0, 5)...)
	p.elect()
	p.elect()
	p.wantEpochs(p.build(appending), transforms.Built, 1, -1)
	p.elect()
	p.wantEpochs(p.build(appending), transforms.UpToDate, 1, -1)
	p.send(idMessages(0, 5, 10)...)
	p.wantEpochs(p.build(appending), transforms.Appended, 4, -1)
	p.has(idRange(0, 10))
}

func TestAManifestWithoutEpochsIsUpToDateAndGrows(t *testing.T) {
	p := newTopicProject(t, idFeature)
	p.send(idMessages(0, 0, 5)...)
	p.build(appending)
	p.editTopic(func(topic *shards.Topic) { topic.LeaderEpochs = nil })
	p.elect()
	p.wantEpochs(p.build(appending), transforms.UpToDate)
	p.send(idMessages(0, 5, 10)...)
	p.wantEpochs(p.build(appending), transforms.Appended, 1, -1)
	p.has(idRange(0, 10))
}

func TestAMessageOfALaterEpochThanWasListedStopsTheRead(t *testing.T) {
	p := newTopicProject(t, idFeature)
	p.send(idMessages(0, 0, 6)...)
	p.elect()
	p.send(idMessages(0, 16, 30)...)
	topic, err := kafka.List(p.ctx, p.path, kafka.Start{})
	p.check(err)
	// The listing was of ten messages in epoch 0.
	r, err := kafka.Open(p.ctx, kafka.Partition{Address: topic.Address, TopicID: topic.ID, LastEpoch: 0}, 0, 10)
	p.check(err)
	defer r.Close()
	for err == nil {
		_, err = r.Next()
	}
	if !kafka.IsTransient(err) || !strings.Contains(err.Error(), "partition 0 was truncated while it was being read") {
		t.Errorf("got %v", err)
	}
}
