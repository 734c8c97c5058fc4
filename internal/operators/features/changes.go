package features

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/rules/ffmpeg"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/support/display"
)

// countOfChanges returns the phase that counts what was changed in the stored features of the records that are left.
func (s *step) countOfChanges() operator.Phase {
	start := func(c *operator.Context) (operator.Processor, error) {
		return operator.ProcessorFunc(func(r *operator.Records) error {
			for _, change := range r.Changes {
				if change.Kind == batch.ByFFmpeg {
					program, _ := ffmpeg.Find(c.Task.Ctx) // it has just been run
					c.Findings().FFmpeg = program.Version
				} else if key := s.keys[operator.Column(change.Column)]; key != "" {
					c.Findings().NoteChange(key, change, r.Source.File)
				}
			}
			r.Changes = r.Changes[:0]
			return c.Emit(r)
		}), nil
	}
	return operator.Phase{IsCheap: true, Start: start}
}

// noteDecoder lists the versions of ffmpeg that have made the dataset's records, since their bytes may depend on it.
func noteDecoder(r *operator.Report) {
	const fact = "ffmpeg"
	if versions := strings.Fields(r.Facts[fact]); r.Findings.FFmpeg != "" && !slices.Contains(versions, r.Findings.FFmpeg) {
		r.Facts[fact] = strings.Join(append(versions, r.Findings.FFmpeg), " ")
	}
}

// RateFact stands before the key of a sound without sample_rate, in the name of the fact that has the rate of all.
const RateFact = "sample rate of "

// checkRates refuses sounds of different rates, in this build or across appends.
func (s *step) checkRates(r *operator.Report) error {
	noteDecoder(r)
	for _, t := range s.tokens {
		r.Facts[operator.VocabularyFact+t.Key] = strconv.Itoa(t.Vocabulary())
	}
	for _, leaf := range s.leaves[s.firstLeaf:] {
		rates := map[int]string{}
		maps.Copy(rates, r.Findings.Rates[leaf.Key])
		if stated := leaf.Feature.Media.SampleRate; stated > 0 {
			rates = map[int]string{stated: "sample_rate"}
		}
		if len(rates) == 0 {
			continue
		}
		earlier, err := strconv.Atoi(r.Facts[RateFact+leaf.Key])
		if stated := leaf.Feature.Media.SampleRate; err == nil && stated > 0 && stated != earlier {
			return &sources.DataError{Message: fmt.Sprintf("feature %s: sample_rate is %d, and the dataset's sounds have the rate %d; "+
				"set it to that, or build anew with --append --overwrite", display.Quote(leaf.Key), stated, earlier)}
		}
		if err == nil && rates[earlier] == "" {
			rates[earlier] = "the dataset that is read or appended to"
		}
		if len(rates) > 1 {
			return mixedRates(leaf.Key, rates)
		}
		for rate := range r.Findings.Rates[leaf.Key] {
			r.Facts[RateFact+leaf.Key] = strconv.Itoa(rate)
		}
	}
	return nil
}

func mixedRates(key string, rates map[int]string) error {
	var examples []string
	for _, rate := range slices.Sorted(maps.Keys(rates))[:min(len(rates), 5)] {
		examples = append(examples, fmt.Sprintf("%d in %s", rate, display.Escape(rates[rate])))
	}
	return &sources.DataError{Message: fmt.Sprintf("feature %s: the sounds have different rates (%s); set sample_rate to the one that the dataset is to have",
		display.Quote(key), strings.Join(examples, ", "))}
}
