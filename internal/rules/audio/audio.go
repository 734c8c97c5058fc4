// Package audio decodes WAV and FLAC files, and brings their samples to a rate and to 16 bits.
package audio

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/rules/ffmpeg"
)

// MaxRate is the most samples a second that a file or a spec may state.
const MaxRate = 768_000

// Extensions are what the names of audio files end in.
var Extensions = append([]string{".wav", ".flac"}, ffmpeg.AudioExtensions...)

// HasName reports whether a file's name says that it is audio.
func HasName(name string) bool { return slices.Contains(Extensions, strings.ToLower(path.Ext(name))) }

// A Head is what a file's header says.
type Head struct{ Rate, Channels int }

// A Sound is a decoded file.
type Sound struct {
	Head
	// Samples has each moment's channels side by side, scaled to 32 bits.
	Samples []int32
	// IsClipped says that a sample was, or has become, louder than full scale.
	IsClipped bool
}

// ErrTooLong is the error for a file with more samples than were allowed.
var ErrTooLong = errors.New("the audio has too many samples")

// ErrOtherFormat is the error for a file that this package does not decode.
var ErrOtherFormat = errors.New("the audio is neither FLAC nor WAV of plain integers or floats")

// A File is one whose header has been read.
type File struct {
	Head
	// IsLossy says that the bits beyond 16 are only the decoder's.
	IsLossy bool
	decode  func(s *Sound, mostSamples int) error
	check   func() error
}

// Open reads a header.
func Open(data []byte) (f File, err error) {
	switch {
	case len(data) >= 12 && string(data[:4]) == "RIFF" && string(data[8:12]) == "WAVE":
		f, err = openWAV(data[12:])
	case bytes.HasPrefix(afterTag(data), []byte("fLaC")):
		f, err = openFLAC(data)
	default:
		err = ErrOtherFormat
	}
	return f, cmp.Or(err, f.checkHead())
}

// OfFloats returns a file of little-endian float32s.
func OfFloats(head Head, samples []byte) (File, error) {
	return ofSamples(head, floats, 4, samples), head.checkHead()
}

func (h Head) checkHead() error {
	if h.Rate < 1 || h.Rate > MaxRate || h.Channels < 1 {
		return fmt.Errorf("the audio's header is damaged: it states %d channels at %d Hz", h.Channels, h.Rate)
	}
	return nil
}

// afterTag returns what follows an ID3 tag, whose size has 7 bits a byte.
func afterTag(data []byte) []byte {
	const headerSize = 10
	if !bytes.HasPrefix(data, []byte("ID3")) || len(data) < headerSize {
		return data
	}
	size := 0
	for _, b := range data[6:headerSize] {
		size = size<<7 | int(b&0x7f)
	}
	return data[min(headerSize+size, len(data)):]
}

// Decode reads the samples. It can be called once.
func (f File) Decode(mostSamples int) (Sound, error) {
	s := Sound{Head: f.Head}
	err := f.decode(&s, mostSamples)
	return s, err
}

// Check finds any damage that Decode would, and holds no samples. Only one of the two can be called.
func (f File) Check() error { return f.check() }

// IsDeep reports whether any sample has more than 16 bits.
func (s *Sound) IsDeep() bool {
	return slices.ContainsFunc(s.Samples, func(v int32) bool { return uint16(v) != 0 })
}

// MixDown makes one channel of their mean.
func (s *Sound) MixDown() {
	moments := len(s.Samples) / s.Channels
	for i := range moments {
		total := int64(0)
		for _, v := range s.Samples[i*s.Channels:][:s.Channels] {
			total += int64(v)
		}
		s.Samples[i] = int32(total / int64(s.Channels))
	}
	s.Samples, s.Channels = s.Samples[:moments], 1
}

// Narrow rounds a sample to 16 bits.
func Narrow(sample int32) int16 { return int16(min((int64(sample)+1<<15)>>16, math.MaxInt16)) }
