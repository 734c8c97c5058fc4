package infer

import (
	"context"
	"maps"
	"slices"

	"github.com/recordmill/recordmill/internal/rules/audio"
	"github.com/recordmill/recordmill/internal/rules/ffmpeg"
	"github.com/recordmill/recordmill/internal/rules/imagehead"
	"github.com/recordmill/recordmill/internal/schema"
)

// seenMedia is what a field's bytes were, as images or as audio.
type seenMedia struct {
	images, videos int
	// sizes holds a few of the images' heights and widths, and sounds counts the audio files by their headers.
	sizes      map[[2]int]bool
	sounds     map[audio.Head]int
	compressed int
}

// add returns why some bytes are no image, unless they are one or are audio.
func (m *seenMedia) add(data []byte) error {
	if m.sounds == nil {
		m.sizes, m.sounds = map[[2]int]bool{}, map[audio.Head]int{}
	}
	if sound, err := audio.Open(data); err == nil {
		m.sounds[sound.Head]++
		return nil
	} else if ffmpeg.IsVideo(data) {
		m.videos++
		return nil
	} else if ffmpeg.IsAudio(data) {
		m.addCompressed(data)
		return nil
	}
	head, err := imagehead.Read(data)
	if err == nil {
		m.images++
	}
	if err == nil && len(m.sizes) < 2 {
		m.sizes[[2]int{head.Height, head.Width}] = true
	}
	return err
}

// addCompressed has ffmpeg decode the first few sounds. Without it, their header stays unknown.
func (m *seenMedia) addCompressed(data []byte) {
	const mostDecoded = 8
	if m.compressed++; m.compressed > mostDecoded {
		return
	}
	ctx := context.Background()
	if program, err := ffmpeg.Find(ctx); err == nil {
		if sound, err := program.DecodeSound(ctx, data, schema.DefaultMaxRecordSize/4); err == nil {
			m.sounds[audio.Head{Rate: sound.Rate, Channels: sound.Channels}]++
		}
	}
}

// isMedia reports whether most of the field's values are images, audio or videos.
func (s *shape) isMedia() bool { return s.has(someBytes) && !s.has(aString) && 2*s.notMedia < s.values }

// mediaFeature proposes an image or audio, under that name.
func (s *shape) mediaFeature(from string) proposal {
	switch {
	case s.media.images > 0:
	case s.media.videos > s.media.compressed:
		frames := schema.Feature{Name: "frames", Type: schema.Video, From: []string{from}, Media: schema.Media{StoreAs: "jpeg"}}
		return proposal{Feature: frames, comment: "every frame is stored; fps, max_length and resize take less"}
	case len(s.media.sounds) == 0 && s.media.compressed > 0:
		sound := schema.Feature{Name: "audio", Type: schema.Audio, From: []string{from}}
		return proposal{Feature: sound, comment: "ffmpeg has not decoded these, so their rate and channels are not known"}
	}
	if s.media.images > 0 || len(s.media.sounds) == 0 {
		f := proposal{Feature: schema.Feature{Name: "image", Type: schema.Image, From: []string{from}}}
		if len(s.media.sizes) > 1 {
			f.comment = "the sizes differ; to batch them, add resize: {height: 224, width: 224, crop: center}"
		}
		return f
	}
	heads := slices.SortedFunc(maps.Keys(s.media.sounds), func(a, b audio.Head) int {
		return 1e6*(s.media.sounds[b]-s.media.sounds[a]) + b.Rate - a.Rate
	})
	f := proposal{Feature: schema.Feature{Name: "audio", Type: schema.Audio, From: []string{from}, Media: schema.Media{SampleRate: heads[0].Rate}}}
	if slices.ContainsFunc(heads, func(h audio.Head) bool { return h.Channels != heads[0].Channels }) {
		f.Media.Channels, f.comment = 1, "the files' channels differ, so each is mixed down to one"
	} else if heads[0].Channels > 1 {
		f.Media.Channels = heads[0].Channels
	}
	return f
}

// becomeMedia makes a feature an image or audio, whose bytes were seen in a field.
func (f *proposal) becomeMedia(field *shape) {
	media := field.mediaFeature("")
	f.DType, f.Type, f.Media, f.comment = "", media.Type, media.Media, media.comment
}

// isFileStruct reports whether objects are Hugging Face's {bytes, path}, with images or audio in them.
func (s *shape) isFileStruct() bool {
	return len(s.names) == 2 && s.fields["path"] != nil && s.fields["bytes"] != nil && s.fields["bytes"].isMedia()
}
