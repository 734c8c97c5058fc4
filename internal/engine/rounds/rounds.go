// Package rounds fixes which offsets of its topics a build reads: from those that the dataset has, up to what is committed now.
package rounds

import (
	"context"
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
func Plan(ctx context.Context, spec *schema.Spec, known []shards.Topic, start kafka.Start) (r Round, _ error) {
	r.Topics = slices.Clone(known)
	for _, own := range spec.BySource() {
		for _, split := range own.Input.Splits {
			for _, path := range split.Paths {
				if !address.IsTopic(path) {
					continue
				}
				if err := r.add(ctx, spec, own.SourceName(), split.Name, path, start); err != nil {
					return r, sources.InSource(own.SourceName(), err)
				}
			}
		}
	}
	return r, nil
}

func (r *Round) add(ctx context.Context, spec *schema.Spec, source, split, path string, start kafka.Start) error {
	at, err := address.Parse(path)
	if err != nil {
		return err
	}
	// A source takes over what was read under a name that the spec no longer has, so that no message comes twice.
	i := slices.IndexFunc(r.Topics, func(t shards.Topic) bool {
		return t.Name == at.Topic && t.Split == split && (t.Source == source || spec.Input.SourceNumber(t.Source) < 0)
	})
	isNew := i < 0
	if isNew {
		i = len(r.Topics)
		r.Topics = append(r.Topics, shards.Topic{Name: at.Topic, Split: split})
		r.IsFirst = true
	}
	entry := &r.Topics[i]
	entry.Source = source
	topic, err := kafka.ListAgain(ctx, at, start, entry.LeaderEpochs)
	if err != nil {
		return err
	}
	var lost []string
	if !isNew {
		lost = resume(topic, *entry)
	}
	r.Lost = append(r.Lost, lost...)
	advance(entry, topic, lost)
	for _, p := range topic.Partitions {
		r.Offsets += p.End - p.Start
	}
	r.Files = append(r.Files, sources.Partitions(topic, source, split)...)
	return nil
}

// advance moves a manifest's entry to a topic's end. One that is there already stays as it is, even if it
// has no epochs, so that the dataset is up to date.
func advance(entry *shards.Topic, topic kafka.Topic, lost []string) {
	var ends []int64
	var epochs []int32
	for _, p := range topic.Partitions {
		ends = append(ends, p.End)
		epochs = append(epochs, p.LastEpoch)
	}
	if lost == nil && slices.Equal(ends, entry.NextOffsets) {
		return
	}
	if !slices.ContainsFunc(epochs, func(epoch int32) bool { return epoch != kafka.NoEpoch }) {
		epochs = nil
	}
	entry.ID = topic.ID
	entry.NextOffsets = ends
	entry.LeaderEpochs = epochs
	entry.Lost = slices.Concat(entry.Lost, lost)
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
