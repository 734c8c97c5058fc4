package kafka

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/recordmill/recordmill/internal/storage/address"
)

// A Message is one of a topic's.
type Message = kgo.Record

// A Partition is one of a topic's, read from the offset First on.
type Partition struct {
	address.Address
	TopicID string
	Number  int32
	First   int64
	// LastEpoch is as it was listed. It also keeps a build from reusing what a stopped one read before a truncation.
	LastEpoch int32
}

const (
	fetchSize = 4 << 20
	// readingPatience outlasts the election of a new leader.
	readingPatience = time.Minute
)

// A Reader gives the committed messages of a range of offsets, and fetches ahead of its caller.
//
// It sends its own requests, since a consumer does not say how far it has come through offsets
// that hold no message, and a range may end in a compacted gap or an aborted transaction.
type Reader struct {
	client       *client
	partition    Partition
	leader       *kgo.Broker
	decompressor kgo.Decompressor
	stop         func()
	fetched      chan []*Message
	// err is set before fetched is closed.
	err error
}

// Open reads the offsets from first up to end.
func Open(ctx context.Context, partition Partition, first, end int64) (*Reader, error) {
	c, err := connect(partition.Address)
	if err != nil {
		return nil, err
	}
	r := &Reader{client: c, partition: partition, decompressor: c.OptValue(kgo.WithDecompressor).(kgo.Decompressor), fetched: make(chan []*Message, 1)}
	ctx, r.stop = context.WithCancel(ctx)
	go func() {
		defer close(r.fetched)
		for next := first; next < end && r.err == nil; {
			var messages []*Message
			r.err = c.retry(ctx, readingPatience, func() (err error) {
				if messages, next, err = r.fetch(ctx, next); err != nil {
					r.leader = nil
				}
				return err
			})
			count, _ := slices.BinarySearchFunc(messages, end, func(m *Message, end int64) int { return cmp.Compare(m.Offset, end) })
			if count > 0 && r.isNewerThanListed(messages[count-1]) {
				r.err = r.truncated()
				return
			}
			r.fetched <- messages[:count]
		}
	}()
	return r, nil
}

// isNewerThanListed reports whether a message has taken the offset of one that was listed.
func (r *Reader) isNewerThanListed(m *Message) bool {
	return r.partition.LastEpoch != NoEpoch && m.LeaderEpoch > r.partition.LastEpoch
}

func (r *Reader) truncated() error {
	err := fmt.Errorf("partition %d was truncated while it was being read; run the build again", r.partition.Number)
	return &Error{Server: r.client.String(), Err: err, IsTransient: true}
}

// fetch returns some messages from an offset on, and the offset after them. After an error that is the same one.
func (r *Reader) fetch(ctx context.Context, offset int64) (_ []*Message, next int64, _ error) {
	if r.leader == nil {
		_, leaders, err := r.client.describe(ctx)
		if err != nil || int(r.partition.Number) >= len(leaders) || leaders[r.partition.Number].broker < 0 {
			return nil, offset, cmp.Or[error](err, kerr.LeaderNotAvailable)
		}
		r.leader = r.client.Broker(int(leaders[r.partition.Number].broker))
	}
	wanted := kmsg.NewFetchRequestTopicPartition()
	wanted.Partition, wanted.FetchOffset, wanted.PartitionMaxBytes = r.partition.Number, offset, fetchSize
	topic := kmsg.FetchRequestTopic{Topic: r.partition.Topic, Partitions: []kmsg.FetchRequestTopicPartition{wanted}}
	id, _ := base64.RawURLEncoding.DecodeString(r.partition.TopicID) // List has encoded it
	copy(topic.TopicID[:], id)
	request := kmsg.NewPtrFetchRequest()
	request.IsolationLevel, request.MinBytes, request.MaxWaitMillis, request.Topics = readCommitted, 1, 500, []kmsg.FetchRequestTopic{topic}
	response, err := request.RequestWith(ctx, r.leader)
	if err != nil {
		return nil, offset, err
	} else if len(response.Topics) != 1 || len(response.Topics[0].Partitions) != 1 {
		return nil, offset, cmp.Or(kerr.ErrorForCode(response.ErrorCode), errBehind)
	}
	options := kgo.ProcessFetchPartitionOpts{Offset: offset, IsolationLevel: kgo.ReadCommitted(), Topic: r.partition.Topic, Partition: r.partition.Number}
	got, next := kgo.ProcessFetchPartition(options, &response.Topics[0].Partitions[0], r.decompressor, nil)
	if got.Err != nil || next == offset {
		return nil, offset, cmp.Or(got.Err, errBehind)
	}
	return got.Records, next, nil
}

// Next returns some more messages, which may be none, or io.EOF.
func (r *Reader) Next() ([]*Message, error) {
	if messages, ok := <-r.fetched; ok {
		return messages, nil
	}
	return nil, cmp.Or(r.err, io.EOF)
}

// Close stops the fetching.
func (r *Reader) Close() {
	r.stop()
	for range r.fetched {
	}
	r.client.Close()
}
