package rounds

import (
	"fmt"
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/sources/kafka"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/shards"
)

// resume moves each partition's start to where the dataset ends or, if that is gone, to the first message
// after what is lost.
func resume(topic kafka.Topic, known shards.Topic) (lost []string) {
	next := slices.Concat(known.NextOffsets, make([]int64, len(topic.Partitions))) // a new partition begins at 0
	epochs := slices.Concat(known.LeaderEpochs, slices.Repeat([]int32{kafka.NoEpoch}, len(topic.Partitions)))
	isOther := known.ID != "" && topic.ID != "" && known.ID != topic.ID || len(topic.Partitions) < len(known.NextOffsets)
	if isOther {
		clear(next)
		epochs = epochs[len(known.LeaderEpochs):]
		lost = append(lost, fmt.Sprintf("the topic %s was deleted and made again, or is on another cluster, "+
			"so whatever the old one held from the offsets %s on is lost",
			topic.Topic, strings.Trim(fmt.Sprint(known.NextOffsets), "[]")))
	}
	for number := range topic.Partitions {
		if loss := resumePartition(&topic.Partitions[number], next[number], epochs[number]); loss != "" {
			lost = append(lost, fmt.Sprintf("topic %s, partition %d: %s", topic.Topic, number, loss))
		}
	}
	return lost
}

// resumePartition takes the first offset that the dataset lacks, and the epoch of the one before it.
func resumePartition(p *kafka.Offsets, next int64, epoch int32) (loss string) {
	p.Start = min(max(next, p.Earliest), p.End)
	if next < p.Earliest {
		return fmt.Sprintf("the offsets %d to %d (%s) were removed before they were read",
			next, p.Earliest-1, display.Count(p.Earliest-next, "message"))
	}
	isKnown := epoch != kafka.NoEpoch && p.Kept.Epoch != kafka.NoEpoch
	kept := max(p.Kept.End, p.Earliest)
	switch {
	case isKnown && kept < p.Start:
		p.Start = kept
		return fmt.Sprintf("it was truncated to offset %d and has grown again, and the dataset ends at %d, "+
			"so the broker has lost messages and given their offsets to others", kept, next)
	case next > p.End:
		return fmt.Sprintf("it now ends at offset %d, and the dataset at %d, so the broker has lost messages", p.End, next)
	case isKnown && p.Kept.Epoch < epoch && next > p.Earliest:
		return fmt.Sprintf("it has no message of the leader epoch %d, with which the dataset ends at offset %d, "+
			"so the broker has lost messages and given their offsets to others", epoch, next)
	}
	return ""
}
