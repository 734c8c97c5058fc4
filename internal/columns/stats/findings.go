package stats

import (
	"fmt"
	"maps"
	"slices"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/support/display"
)

// Findings is all that converting some records has shown.
type Findings struct {
	Statistics Dataset
	// Changes is by feature key.
	Changes map[string]Changes
	// Rates has, by the key of a sound without sample_rate, a file for each rate that was met.
	Rates map[string]map[int]string `json:",omitempty"`
	// Truncated counts the elements that were cut from sequences, and Tokens the ids that were stored.
	Truncated, Tokens, UnknownTokens int64 `json:",omitempty"`
	// Deleted counts the records that a rule of deletion covers, and Unjudged those for which one has failed.
	Deleted, Unjudged int64 `json:",omitempty"`
	// FFmpeg is the version that has decoded any record.
	FFmpeg string `json:",omitempty"`
	// Unseen maps the features that no record had to the fields that they read. It is nil before any is looked at.
	Unseen map[string]string
	// Unused holds some of the fields that no feature reads.
	Unused []string
	// NamedFiles maps the path of each file that a record named to its version.
	NamedFiles map[string]string `json:",omitempty"`
	Samples    Samples           `json:",omitzero"`
}

// Changes counts one feature's values by batch.ChangeKind.
type Changes [batch.ChangeKinds]int64

var changeWords = [batch.ChangeKinds]struct{ noun, rest string }{

	batch.Clipped:    {"bbox value", "clipped to fit the image"},
	batch.DeepPixels: {"image", "with 16 bits a channel, which TFDS decodes to 8; the stored bytes have all 16, for tf.io.decode_png with dtype=tf.uint16"},
	batch.Turned:     {"image", "with an EXIF orientation, which viewers apply and TensorFlow does not; set orientation to apply or ignore"},
	batch.OtherSize:  {"image", "with another width and height than the record states"},
	batch.Truncated:  {"sequence", "cut to max_length"},

	batch.Unknown:          {"value", "of no known class, stored as the class that unknown names"},
	batch.NarrowedPixels:   {"image", "went from 16 bits a channel to 8"},
	batch.FirstFrame:       {"image", "with several frames or pages, of which only the first is stored"},
	batch.Flattened:        {"image", "with transparent pixels, which were put on white; channels: 4 in a PNG keeps them"},
	batch.CroppedAway:      {"bbox value", "outside the crop, left with no area at the image's edge"},
	batch.PointCroppedAway: {"keypoint", "outside the crop, stored as not labelled"},
	batch.DeepSamples:      {"sound", "with more than 16 bits a sample, rounded to 16; store_as: file keeps a file that needs no change"},
	batch.MixedDown:        {"sound", "mixed down to one channel"},
	batch.Resampled:        {"sound", "resampled from another rate"},
	batch.TooLoud:          {"sound", "with samples beyond full scale, which were clipped"},
}

const maxUnused = 1000

// NoteChange counts a change to the feature with a key, in a record of the given file.
func (f *Findings) NoteChange(key string, change batch.Change, file string) {
	if change.Kind == batch.RateUnstated {
		f.noteRate(key, change.Values, file)
		return
	}
	f.CountChanges(key, change.Kind, 1)
	f.Truncated += int64(change.Values)
}

// CountChanges counts so many of one kind.
func (f *Findings) CountChanges(key string, kind batch.ChangeKind, count int64) {
	if f.Changes == nil {
		f.Changes = map[string]Changes{}
	}
	counts := f.Changes[key]
	counts[kind] += count
	f.Changes[key] = counts
}

func (f *Findings) noteRate(key string, rate int, file string) {
	if f.Rates == nil {
		f.Rates = map[string]map[int]string{}
	}
	if f.Rates[key] == nil {
		f.Rates[key] = map[int]string{}
	}
	if known, ok := f.Rates[key][rate]; !ok || file < known {
		f.Rates[key][rate] = file
	}
}

// Merge adds other, and may keep parts of it.
func (f *Findings) Merge(other Findings) {
	for key, rates := range other.Rates {
		for rate, file := range rates {
			f.noteRate(key, rate, file)
		}
	}
	f.Statistics.Merge(other.Statistics)
	f.Samples.merge(other.Samples)
	f.FFmpeg = max(f.FFmpeg, other.FFmpeg)
	f.Truncated += other.Truncated
	f.Tokens += other.Tokens
	f.UnknownTokens += other.UnknownTokens
	f.Deleted += other.Deleted
	f.Unjudged += other.Unjudged
	for key, c := range other.Changes {
		if f.Changes == nil {
			f.Changes = map[string]Changes{}
		}
		own := f.Changes[key]
		for kind, count := range c {
			own[kind] += count
		}
		f.Changes[key] = own
	}
	if f.NamedFiles == nil {
		f.NamedFiles = other.NamedFiles
	} else {
		maps.Copy(f.NamedFiles, other.NamedFiles)
	}
	if f.Unseen == nil {
		f.Unseen = other.Unseen
	} else if other.Unseen != nil {
		maps.DeleteFunc(f.Unseen, func(key, _ string) bool { return other.Unseen[key] == "" })
	}
	f.Unused = slices.Compact(slices.Sorted(slices.Values(append(f.Unused, other.Unused...))))
	f.Unused = f.Unused[:min(len(f.Unused), maxUnused)]
}

// Warnings words what the user should know.
func (f *Findings) Warnings() (warnings []string) {
	for _, key := range slices.Sorted(maps.Keys(f.Changes)) {
		for kind, count := range f.Changes[key] {
			if words := changeWords[kind]; count > 0 {
				warnings = append(warnings, fmt.Sprintf("feature %s: %s %s", display.Quote(key), display.Count(count, words.noun), words.rest))
			}
		}
	}
	if f.Unjudged > 0 {
		warnings = append(warnings, "a rule of deletion has no result for "+display.Count(f.Unjudged, "record")+", and so does not cover those")
	}
	for _, key := range slices.Sorted(maps.Keys(f.Unseen)) {
		warning := fmt.Sprintf("feature %s has a value in no record", display.Quote(key))
		if nearest, _ := display.Nearest(f.Unseen[key], f.Unused); nearest != "" {
			warning += "; the closest unused field is " + display.Quote(nearest)
		}
		warnings = append(warnings, warning)
	}
	return warnings
}
