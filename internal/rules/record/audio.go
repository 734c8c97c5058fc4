package record

import (
	"errors"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/rules/audio"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/internal/values"
)

// isSoundAt reports whether the value at a depth is a whole sound, whose samples fill the lists inside.
func (n *node) isSoundAt(depth int) bool {
	return n.leaf != nil && n.feature.HasSamples() && depth == n.leaf.SequenceRank
}

// putSamples stores those of an audio file.
func (c *Converter) putSamples(r values.Reader, l *column, depth int) *Error {
	data, isSkipped, fault := c.fileBytes(r, l)
	if fault != nil || isSkipped {
		return fault
	}
	sound, fault := c.readSound(l, data, true)
	if fault != nil {
		return fault
	}
	for _, sample := range sound.Samples {
		l.putInt(int64(audio.Narrow(sample)))
	}
	moments := len(sound.Samples) / sound.Channels
	for i := 0; i < moments && depth+1 < l.end && fault == nil; i++ {
		fault = c.closeList(l.node, depth+1, sound.Channels)
	}
	if fault != nil {
		return fault
	}
	return c.closeList(l.node, depth, moments)
}

// audioFile returns a file as it is stored: unchanged if it has the feature's rate and channels, and else as WAV.
func (c *Converter) audioFile(l *column, data []byte) ([]byte, *Error) {
	sound, fault := c.readSound(l, data, false)
	if sound == nil {
		return data, fault
	}
	return sound.AppendWAV(nil), nil
}

// readSound returns nil for a file that needs no change, unless its samples are wanted anyway.
func (c *Converter) readSound(l *column, data []byte, wantsSamples bool) (*audio.Sound, *Error) {
	media, channels := &l.feature.Media, 1
	if shape := l.feature.AudioShape(); len(shape) > 1 {
		channels = shape[1]
	}
	file, err := audio.Open(data)
	mixes, resamples := file.Channels != channels, media.SampleRate != 0 && file.Rate != media.SampleRate
	switch {
	case err != nil:
		return nil, l.fault(kindFile, "%v", err)
	case mixes && media.Channels != 1:
		return nil, l.fault(kindShape, "want audio with %s, got %d; set channels: %[2]d, or channels: 1 to mix them down", display.Count(channels, "channel"), file.Channels)
	}
	if media.SampleRate == 0 {
		c.noteChange(l, batch.RateUnstated)
		c.Batch.Changes[len(c.Batch.Changes)-1].Values = file.Rate
	}
	if !wantsSamples && !mixes && !resamples {
		if err := file.Check(); err != nil {
			return nil, l.fault(kindFile, "%v", err)
		}
		return nil, nil
	}
	mostSamples := int(c.roomFor(l) / 4)
	sound, err := file.Decode(mostSamples)
	isDeep := sound.IsDeep()
	if err == nil && mixes {
		sound.MixDown()
	}
	if err == nil && resamples {
		err = c.resampler.Resample(&sound, media.SampleRate, mostSamples)
	}
	if errors.Is(err, audio.ErrTooLong) {
		return nil, l.fault(kindFile, "the audio has more than %s samples; --max_record_size raises the limit", display.Number(int64(mostSamples)))
	} else if err != nil {
		return nil, l.fault(kindFile, "%v", err)
	}
	c.noteChangeIf(isDeep, l, batch.DeepSamples)
	c.noteChangeIf(mixes, l, batch.MixedDown)
	c.noteChangeIf(resamples, l, batch.Resampled)
	c.noteChangeIf(sound.IsClipped, l, batch.TooLoud)
	return &sound, nil
}
