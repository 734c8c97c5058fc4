package kafka

import (
	"context"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Each leader of a partition has an epoch, which it stamps on the messages that it takes. A leader that lacks the last
// messages of an earlier one gives their offsets to new messages, and only the epochs tell the two apart:
//
//	offset       0 1 2 3 4 5 6 7
//	was read     0 0 0 0 0 0       epoch 0, up to offset 6
//	is now       0 0 0 0 1 1 1 1   epoch 0 ends at offset 4

// NoEpoch stands for an epoch that is not known.
const NoEpoch = -1

// An EpochEnd is a leader's answer about an epoch.
type EpochEnd struct {
	// Epoch is the one asked about or, if the partition has no message of it, an earlier one. It may be NoEpoch.
	Epoch int32
	// End is the offset after Epoch's last message.
	End int64
}

// findEpochs sets each partition's LastEpoch. ListOffsets gives only the leader's own epoch, which may have no message.
func (c *client) findEpochs(ctx context.Context, leaders []leader, partitions []Offsets) error {
	// earlier holds, for each partition that is not settled, the epoch before its candidate.
	earlier := map[int32]int32{}
	try := func(number, candidate int32) {
		partitions[number].LastEpoch = candidate
		if candidate > 0 {
			earlier[number] = candidate - 1
		}
	}
	for number, p := range partitions {
		partitions[number].LastEpoch = NoEpoch
		if p.Earliest < p.End {
			try(int32(number), leaders[number].epoch)
		}
	}
	// This bounds the questions to a broker that keeps no epochs, as with messages in the formats before Kafka 0.11.
	const mostQuestions = 32
	for range mostQuestions {
		asked := earlier
		earlier = map[int32]int32{}
		answers, err := c.askEpochEnds(ctx, leaders, asked)
		if err != nil {
			return err
		}
		for number, answer := range answers {
			if answer.Epoch == NoEpoch {
				try(number, asked[number])
			} else if answer.End >= partitions[number].End {
				try(number, min(answer.Epoch, asked[number]))
			}
		}
	}
	for number := range earlier {
		partitions[number].LastEpoch = NoEpoch
	}
	return nil
}

// findKept sets each partition's Kept, from the epochs of the last messages that were read before.
func (c *client) findKept(ctx context.Context, leaders []leader, partitions []Offsets, read []int32) error {
	asked := map[int32]int32{}
	for number := range partitions {
		p, current := &partitions[number], leaders[number].epoch
		p.Kept.Epoch = NoEpoch
		switch {
		case number >= len(read), read[number] == NoEpoch, current == NoEpoch:
		case read[number] >= current:
			p.Kept = EpochEnd{Epoch: current, End: p.End}
		default:
			asked[int32(number)] = read[number]
		}
	}
	answers, err := c.askEpochEnds(ctx, leaders, asked)
	for number, answer := range answers {
		partitions[number].Kept = answer
	}
	return err
}

// askEpochEnds takes an epoch for each of some partitions. It sends a request to each of their leaders.
func (c *client) askEpochEnds(ctx context.Context, leaders []leader, epochs map[int32]int32) (map[int32]EpochEnd, error) {
	byBroker := map[int32][]kmsg.OffsetForLeaderEpochRequestTopicPartition{}
	for number, epoch := range epochs {
		to := leaders[number]
		p := kmsg.NewOffsetForLeaderEpochRequestTopicPartition()
		p.Partition = number
		p.LeaderEpoch = epoch
		p.CurrentLeaderEpoch = to.epoch
		byBroker[to.broker] = append(byBroker[to.broker], p)
	}
	answers := map[int32]EpochEnd{}
	for broker, partitions := range byBroker {
		request := kmsg.NewPtrOffsetForLeaderEpochRequest()
		request.ReplicaID = consumer
		request.Topics = []kmsg.OffsetForLeaderEpochRequestTopic{{Topic: c.Topic, Partitions: partitions}}
		response, err := request.RequestWith(ctx, c.Broker(int(broker)))
		if err != nil {
			return nil, err
		}
		if len(response.Topics) != 1 || len(response.Topics[0].Partitions) != len(partitions) {
			return nil, errAnswer
		}
		for _, p := range response.Topics[0].Partitions {
			if err := kerr.ErrorForCode(p.ErrorCode); err != nil {
				return nil, err
			}
			if _, isAsked := epochs[p.Partition]; !isAsked {
				return nil, errAnswer
			}
			answers[p.Partition] = EpochEnd{Epoch: p.LeaderEpoch, End: p.EndOffset}
		}
	}
	return answers, nil
}
