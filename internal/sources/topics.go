package sources

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sources/feed"
	"github.com/recordmill/recordmill/internal/sources/internal/messages"
	"github.com/recordmill/recordmill/internal/sources/kafka"
	"github.com/recordmill/recordmill/internal/storage/address"
)

// OffsetSize is the bytes that an offset stands for in a File. A message's own size is not known until it is read.
const OffsetSize = 256

// mostPieces keeps a compacted partition, whose offsets are mostly gaps, from making endless work.
const mostPieces = 1000

// Partitions returns a file for each of a topic's that has offsets between its Start and its End.
func Partitions(topic kafka.Topic, source, split string) (files []File) {
	for number, p := range topic.Partitions {
		if p.Start < p.End {
			files = append(files, File{
				Path: topic.String() + "/" + strconv.Itoa(number), Source: source, Split: split, Size: (p.End - p.Start) * OffsetSize,
				Partition: &kafka.Partition{
					Address: topic.Address, TopicID: topic.ID, Number: int32(number), First: p.Start, LastEpoch: p.LastEpoch,
				},
			})
		}
	}
	return files
}

func (s *search) matchTopics(split schema.Split) (files []File, _ error) {
	for _, path := range split.Paths {
		if !address.IsTopic(path) || s.options.WithoutTopics {
			continue
		}
		topic, err := kafka.List(s.ctx, path, s.options.Start)
		if err != nil {
			return nil, err
		}
		partitions := Partitions(topic, s.source, split.Name)
		files = append(files, partitions...)
		if partitions == nil && !s.options.AllowNone {
			return nil, fmt.Errorf("%s holds no committed message", path)
		}
	}
	return files, nil
}

// cutPartition returns ranges that stay the same as the partition grows, so that a build can reuse those of one that was stopped.
func cutPartition(file File, size int64) (ranges []Range) {
	step := max(size/OffsetSize, 1) * OffsetSize
	for file.Size/step > mostPieces {
		step *= 2
	}
	for start := int64(0); start < file.Size; start += step {
		piece := Piece{File: file, Start: start, End: min(start+step, file.Size)}
		piece.Size = piece.End
		ranges = append(ranges, Range{piece})
	}
	return ranges
}

var messageEncodings = map[string]messages.Encoding{
	"": messages.Any, formatJSON: messages.JSON, formatJSONL: messages.JSON, "avro": messages.Registered, formatTFRecord: messages.Example, formatText: messages.Text,
}

func openPartition(o *Opened, options feed.Options) (feed.Reader, error) {
	in, partition, span := &o.settings.Input, *o.piece.Partition, o.span()
	return messages.Open(o.ctx, partition, partition.First+span.Start/OffsetSize, partition.First+span.End/OffsetSize, messages.Options{
		Options: options, Encoding: messageEncodings[in.Format], Registry: in.SchemaRegistry, TextField: cmp.Or(o.settings.OnlyField, textField), IsField: o.settings.IsField,
		OnRead: func(offsets int64) {
			if o.settings.OnRead != nil {
				o.settings.OnRead(int(offsets * OffsetSize))
			}
		},
	})
}
