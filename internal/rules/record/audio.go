package record

import (
	"errors"
	"fmt"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/rules/audio"
	"github.com/recordmill/recordmill/internal/rules/ffmpeg"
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
	mostSamples := int(c.roomFor(l) / 4)
	file, err := audio.Open(data)
	if errors.Is(err, audio.ErrOtherFormat) {
		file, err = c.openWithFFmpeg(l, data, mostSamples)
	}
	mixes, resamples := file.Channels != channels, media.SampleRate != 0 && file.Rate != media.SampleRate
	switch {
	case errors.Is(err, ffmpeg.ErrTooLong):
		return nil, l.tooManySamples(mostSamples)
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
	sound, err := file.Decode(mostSamples)
	isDeep := !file.IsLossy && sound.IsDeep()
	if err == nil && mixes {
		sound.MixDown()
	}
	if err == nil && resamples {
		err = c.resampler.Resample(&sound, media.SampleRate, mostSamples)
	}
	if errors.Is(err, audio.ErrTooLong) {
		return nil, l.tooManySamples(mostSamples)
	} else if err != nil {
		return nil, l.fault(kindFile, "%v", err)
	}
	c.noteChangeIf(isDeep, l, batch.DeepSamples)
	c.noteChangeIf(mixes, l, batch.MixedDown)
	c.noteChangeIf(resamples, l, batch.Resampled)
	c.noteChangeIf(sound.IsClipped, l, batch.TooLoud)
	return &sound, nil
}

func (l *column) tooManySamples(most int) *Error {
	return l.fault(kindFile, "the audio has more than %s samples; --max_record_size raises the limit", display.Number(most))
}

// openWithFFmpeg fails the build, and not just the record, if the machine is at fault.
func (c *Converter) openWithFFmpeg(l *column, data []byte, mostSamples int) (audio.File, error) {
	if !ffmpeg.IsAudio(data) && !ffmpeg.IsVideo(data) {
		return audio.File{}, errors.New("the audio is none of WAV, FLAC, MP3, Ogg, M4A and the other known formats")
	}
	program, err := ffmpeg.Find(c.context())
	var sound ffmpeg.Sound
	if err == nil {
		sound, err = program.DecodeSound(c.context(), data, mostSamples)
	}
	if err != nil && !errors.As(err, new(*ffmpeg.Fault)) && !errors.Is(err, ffmpeg.ErrTooLong) {
		c.file.failure = fmt.Errorf("feature %s: %w", display.Quote(l.Key), err)
	}
	if err != nil {
		return audio.File{}, err
	}
	c.noteChange(l, batch.ByFFmpeg)
	file, err := audio.OfFloats(audio.Head{Rate: sound.Rate, Channels: sound.Channels}, sound.Samples)
	file.IsLossy = !sound.IsExact
	return file, err
}
