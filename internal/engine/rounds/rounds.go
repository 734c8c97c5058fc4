// Package rounds fixes which offsets of its topics a build reads: from those that the dataset has, up to what is committed now.
package rounds

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/sources/kafka"
	"github.com/recordmill/recordmill/internal/storage/address"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/shards"
)

// A Round is one build's share of its topics.
type Round struct {
	// Files has one for each partition with something to read, and Offsets counts that.
	Files   []sources.File
	Offsets int64
	// Topics are for the manifest, once the round is published.
	Topics []shards.Topic
	// IsFirst says that a topic is new to the dataset.
	IsFirst bool
	// Lost words what can no longer be read.
	Lost []string
	// CanWait says that the round is no reason to publish, and FixesStart that it is one even without records.
	CanWait, FixesStart bool
}

// Plan takes the topics of the dataset that is appended to. Start is for those that it lacks.
func Plan(ctx context.Context, input *schema.Input, known []shards.Topic, start kafka.Start) (r Round, _ error) {
	r.Topics = slices.Clone(known)
	for _, split := range input.Splits {
		for _, path := range split.Paths {
			if !address.IsTopic(path) {
				continue
			}
			topic, err := kafka.List(ctx, path, start)
			if err != nil {
				return r, err
			}
			r.add(topic, split.Name)
		}
	}
	return r, nil
}

func (r *Round) add(topic kafka.Topic, split string) {
	i := slices.IndexFunc(r.Topics, func(t shards.Topic) bool { return t.Name == topic.Topic && t.Split == split })
	if i < 0 {
		i, r.Topics, r.IsFirst = len(r.Topics), append(r.Topics, shards.Topic{Name: topic.Topic, Split: split}), true
	} else if lost := resume(topic, r.Topics[i]); lost != nil {
		r.Lost, r.Topics[i].Lost = append(r.Lost, lost...), slices.Concat(r.Topics[i].Lost, lost)
	}
	r.Topics[i].ID, r.Topics[i].NextOffsets = topic.ID, nil
	for _, p := range topic.Partitions {
		r.Topics[i].NextOffsets, r.Offsets = append(r.Topics[i].NextOffsets, p.End), r.Offsets+p.End-p.Start
	}
	r.Files = append(r.Files, sources.Partitions(topic, split)...)
}

// resume moves each partition's start to where the dataset ends or, if that is gone, to the first message after what is lost.
func resume(topic kafka.Topic, known shards.Topic) (lost []string) {
	next := slices.Concat(known.NextOffsets, make([]int64, len(topic.Partitions))) // a new partition begins at 0
	if known.ID != "" && topic.ID != "" && known.ID != topic.ID || len(topic.Partitions) < len(known.NextOffsets) {
		clear(next)
		lost = append(lost, fmt.Sprintf("the topic %s was deleted and made again, or is on another cluster, so whatever the old one held from the offsets %s on is lost",
			topic.Topic, strings.Trim(fmt.Sprint(known.NextOffsets), "[]")))
	}
	for number := range topic.Partitions {
		p, name := &topic.Partitions[number], fmt.Sprintf("topic %s, partition %d", topic.Topic, number)
		p.Start = min(max(next[number], p.Earliest), p.End)
		if next[number] < p.Earliest {
			lost = append(lost, fmt.Sprintf("%s: the offsets %d to %d (%s) were removed before they were read",
				name, next[number], p.Earliest-1, display.Count(p.Earliest-next[number], "message")))
		} else if next[number] > p.End {
			lost = append(lost, fmt.Sprintf("%s: it now ends at offset %d, and the dataset at %d, so the broker has lost messages", name, p.End, next[number]))
		}
	}
	return lost
}

// Loss is the error for what is lost, or nil.
func (r *Round) Loss() error {
	const most = 10
	if r.Lost == nil {
		return nil
	}
	lines := slices.Clone(r.Lost)
	if len(lines) > most {
		lines = append(lines[:most], "and "+display.Count(len(lines)-most, "more partition"))
	}
	return &sources.DataError{Message: strings.Join(append(lines, "nothing was published; --skip_lost goes on with what is there"), "\n")}
}
