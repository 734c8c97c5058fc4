package ffmpeg

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"strings"
)

// A Sound has each moment's channels side by side, as little-endian float32s.
type Sound struct {
	Rate, Channels int
	Samples        []byte
	// IsExact says that the format stores samples as they are, so that their last bits mean something.
	IsExact bool
}

// ErrTooLong is the error for a sound with more samples than were allowed.
var ErrTooLong = errors.New("the audio has too many samples")

// DecodeSound returns a file's first one, without the encoder's padding.
func (p *Program) DecodeSound(ctx context.Context, data []byte, mostSamples int) (Sound, error) {
	s, err := p.decodeSound(ctx, data, mostSamples)
	if err != nil {
		return s, err
	}
	if size := 4 * int64(s.Channels) * statedMoments(data, s.Rate); size > 0 && size < int64(len(s.Samples)) {
		s.Samples = s.Samples[:size]
	}
	s.IsExact = slices.Contains([]string{"wav", "w64", "aiff", "caf"}, formatOf(data)) || bytes.Contains(findTrack(data, "soun"), []byte("alac"))

	// ffmpeg cuts too much from the end of a Vorbis file that has one page of sound. Uncut, it has the rest.
	const longestBlock = 8192
	size := 4 * int64(s.Channels) * vorbisMoments(data)
	if lack := size - int64(len(s.Samples)); lack > 0 && lack <= 4*int64(s.Channels)*longestBlock {
		uncut, err := p.decodeSound(ctx, data, mostSamples, "-flags2", "+skip_manual")
		if start := int64(bytes.Index(uncut.Samples, s.Samples)); start >= 0 && start+size <= int64(len(uncut.Samples)) {
			s.Samples = uncut.Samples[start:][:size]
		}
		return s, err
	}
	return s, nil
}

// vorbisMoments returns the position that an Ogg Vorbis file's last page states, or 0.
func vorbisMoments(data []byte) int64 {
	const positionAt = 6
	last := bytes.LastIndex(data, []byte("OggS\x00"))
	if formatOf(data) != "ogg" || !bytes.Contains(data[:min(len(data), 64)], []byte("\x01vorbis")) || last < 0 || last+positionAt+8 > len(data) {
		return 0
	}
	return int64(binary.LittleEndian.Uint32(data[last+positionAt:]))
}

func (p *Program) decodeSound(ctx context.Context, data []byte, mostSamples int, options ...string) (s Sound, err error) {
	// Sun's format has a header of fixed form, and needs no length.
	err = p.run(ctx, Input{Data: data}, options, strings.Fields("-map 0:a:0 -map_metadata -1 -c:a pcm_f32be -f au"), func(r *bufio.Reader) error {
		var header struct{ Signature, Size, _, _, Rate, Channels uint32 }
		if err := binary.Read(r, binary.BigEndian, &header); err != nil {
			return err
		}
		if _, err := r.Discard(int(header.Size) - binary.Size(header)); err != nil {
			return err
		}
		s.Rate, s.Channels = int(header.Rate), int(header.Channels)
		if s.Samples, err = io.ReadAll(io.LimitReader(r, 4*int64(mostSamples)+1)); len(s.Samples) > 4*mostSamples {
			return ErrTooLong
		}
		return err
	})
	for sample := range slices.Chunk(s.Samples, 4) {
		slices.Reverse(sample)
	}
	return s, err
}
