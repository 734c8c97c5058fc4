package kafka

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/recordmill/recordmill/internal/storage/address"
)

// A Start is where a topic is first read from. The zero value is its earliest message.
type Start struct {
	IsLatest bool
	Time     time.Time
}

// A Topic is what one holds at a moment.
type Topic struct {
	address.Address
	// ID is as Kafka's tools print it, or "" if the brokers give none.
	ID         string
	Partitions []Offsets
}

// Offsets are a partition's.
type Offsets struct {
	// End is that of the first message which is not yet known to be committed or aborted.
	Earliest, Start, End int64
	// LastEpoch is the leader epoch of the offset before End, or NoEpoch.
	LastEpoch int32
	// Kept is what is left of the epoch that was given to ListAgain.
	Kept EpochEnd
}

const (
	// listingPatience is short, so that a wrong address is soon reported.
	listingPatience = 3 * time.Second
	readCommitted   = 1
	// consumer stands in the place of a replica's number.
	consumer = -1
	// These stand in the place of a time.
	latestOffset, earliestOffset = -1, -2
)

// List asks the brokers about the topic at a path.
func List(ctx context.Context, path string, start Start) (Topic, error) {
	at, err := address.Parse(path)
	if err != nil {
		return Topic{}, err
	}
	return ListAgain(ctx, at, start, nil)
}

// ListAgain is List for a topic that was read before. It takes the LastEpoch that each partition had then.
func ListAgain(ctx context.Context, at address.Address, start Start, epochs []int32) (t Topic, _ error) {
	c, err := connect(at)
	if err != nil {
		return t, err
	}
	defer c.Close()
	err = c.retry(ctx, listingPatience, func() (err error) {
		t, err = c.list(ctx, start, epochs)
		return err
	})
	return t, err
}

// list names the leader's epoch in each request, so that it fails rather than mix the answers of two leaders.
func (c *client) list(ctx context.Context, start Start, epochs []int32) (Topic, error) {
	t := Topic{Address: c.Address}
	id, leaders, err := c.describe(ctx)
	if err != nil {
		return t, err
	}
	if id != [16]byte{} {
		t.ID = base64.RawURLEncoding.EncodeToString(id[:])
	}
	if t.Partitions, err = c.listOffsets(ctx, leaders, start); err != nil {
		return t, err
	}
	if err := c.findEpochs(ctx, leaders, t.Partitions); err != nil {
		return t, err
	}
	return t, c.findKept(ctx, leaders, t.Partitions, epochs)
}

func (c *client) listOffsets(ctx context.Context, leaders []leader, start Start) (partitions []Offsets, _ error) {
	earliest, err := c.offsetsAt(ctx, leaders, earliestOffset)
	if err != nil {
		return nil, err
	}
	end, err := c.offsetsAt(ctx, leaders, latestOffset)
	if err != nil {
		return nil, err
	}
	first := earliest
	if start.IsLatest {
		first = end
	} else if !start.Time.IsZero() {
		if first, err = c.offsetsAt(ctx, leaders, max(start.Time.UnixMilli(), 0)); err != nil {
			return nil, err
		}
	}
	for i := range leaders {
		if first[i] < 0 || first[i] > end[i] {
			first[i] = end[i] // no message is that late
		}
		partitions = append(partitions, Offsets{Earliest: earliest[i], Start: first[i], End: end[i]})
	}
	return partitions, nil
}

var errAnswer = errors.New("the broker's answer does not fit the question")

// A leader is the broker that serves a partition, which is negative while there is none.
type leader struct{ broker, epoch int32 }

// describe returns the topic's ID, and the leader of each partition.
func (c *client) describe(ctx context.Context) (id [16]byte, leaders []leader, _ error) {
	request := kmsg.NewPtrMetadataRequest()
	request.Topics = []kmsg.MetadataRequestTopic{{Topic: &c.Topic}}
	response, err := request.RequestWith(ctx, c)
	if err != nil || len(response.Topics) != 1 {
		return id, nil, cmp.Or(err, errAnswer)
	}
	topic := response.Topics[0]
	leaders = make([]leader, len(topic.Partitions))
	for _, p := range topic.Partitions {
		if uint(p.Partition) >= uint(len(leaders)) {
			return id, nil, errAnswer
		}
		leaders[p.Partition] = leader{broker: p.Leader, epoch: p.LeaderEpoch}
	}
	return topic.TopicID, leaders, kerr.ErrorForCode(topic.ErrorCode)
}

func (c *client) offsetsAt(ctx context.Context, leaders []leader, time int64) ([]int64, error) {
	byLeader := map[int32][]kmsg.ListOffsetsRequestTopicPartition{}
	for number, leader := range leaders {
		if leader.broker < 0 {
			return nil, kerr.LeaderNotAvailable
		}
		p := kmsg.NewListOffsetsRequestTopicPartition()
		p.Partition = int32(number)
		p.Timestamp = time
		p.CurrentLeaderEpoch = leader.epoch
		byLeader[leader.broker] = append(byLeader[leader.broker], p)
	}
	offsets := make([]int64, len(leaders))
	for leader, partitions := range byLeader {
		request := kmsg.NewPtrListOffsetsRequest()
		request.IsolationLevel, request.Topics = readCommitted, []kmsg.ListOffsetsRequestTopic{{Topic: c.Topic, Partitions: partitions}}
		response, err := request.RequestWith(ctx, c.Broker(int(leader)))
		if err != nil || len(response.Topics) != 1 || len(response.Topics[0].Partitions) != len(partitions) {
			return nil, cmp.Or(err, errAnswer)
		}
		for _, p := range response.Topics[0].Partitions {
			if err := kerr.ErrorForCode(p.ErrorCode); err != nil || uint(p.Partition) >= uint(len(offsets)) {
				return nil, cmp.Or(err, errAnswer)
			}
			offsets[p.Partition] = p.Offset
		}
	}
	return offsets, nil
}
