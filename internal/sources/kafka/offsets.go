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

// Offsets are a partition's. End is that of the first message which is not yet known to be committed or aborted.
type Offsets struct{ Earliest, Start, End int64 }

const (
	// listingPatience is short, so that a wrong address is soon reported.
	listingPatience = 3 * time.Second
	readCommitted   = 1
	// These stand in the place of a time.
	latestOffset, earliestOffset = -1, -2
)

// List asks the brokers about the topic at a path.
func List(ctx context.Context, path string, start Start) (t Topic, err error) {
	if t.Address, err = address.Parse(path); err != nil {
		return t, err
	}
	c, err := connect(t.Address)
	if err != nil {
		return t, err
	}
	defer c.Close()
	err = c.retry(ctx, listingPatience, func() error {
		id, leaders, err := c.describe(ctx)
		offsetsAt := func(time int64) (offsets []int64) {
			if err == nil {
				offsets, err = c.offsetsAt(ctx, leaders, time)
			}
			return offsets
		}
		earliest, end := offsetsAt(earliestOffset), offsetsAt(latestOffset)
		first := earliest
		if start.IsLatest {
			first = end
		} else if !start.Time.IsZero() {
			first = offsetsAt(max(start.Time.UnixMilli(), 0))
		}
		for i := 0; i < len(leaders) && err == nil; i++ {
			if first[i] < 0 || first[i] > end[i] {
				first[i] = end[i] // no message is that late
			}
			t.Partitions = append(t.Partitions, Offsets{earliest[i], first[i], end[i]})
		}
		if id != [16]byte{} {
			t.ID = base64.RawURLEncoding.EncodeToString(id[:])
		}
		return err
	})
	return t, err
}

var errAnswer = errors.New("the broker's answer does not fit the question")

// describe returns the topic's ID, and the broker that leads each partition.
func (c *client) describe(ctx context.Context) (id [16]byte, leaders []int32, _ error) {
	request := kmsg.NewPtrMetadataRequest()
	request.Topics = []kmsg.MetadataRequestTopic{{Topic: &c.Topic}}
	response, err := request.RequestWith(ctx, c)
	if err != nil || len(response.Topics) != 1 {
		return id, nil, cmp.Or(err, errAnswer)
	}
	topic := response.Topics[0]
	leaders = make([]int32, len(topic.Partitions))
	for _, p := range topic.Partitions {
		if uint(p.Partition) >= uint(len(leaders)) {
			return id, nil, errAnswer
		}
		leaders[p.Partition] = p.Leader
	}
	return topic.TopicID, leaders, kerr.ErrorForCode(topic.ErrorCode)
}

func (c *client) offsetsAt(ctx context.Context, leaders []int32, time int64) ([]int64, error) {
	byLeader := map[int32][]kmsg.ListOffsetsRequestTopicPartition{}
	for number, leader := range leaders {
		if leader < 0 {
			return nil, kerr.LeaderNotAvailable
		}
		p := kmsg.NewListOffsetsRequestTopicPartition()
		p.Partition, p.Timestamp = int32(number), time
		byLeader[leader] = append(byLeader[leader], p)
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
