package audio

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/mewkiz/flac"
	"github.com/mewkiz/flac/frame"
)

// damaged turns the library's errors into ours, and also its panics, which some damage causes.
func damaged(err *error) {
	if recover() != nil {
		*err = errors.New("it cannot be decoded")
	}
	if *err != nil && !errors.Is(*err, ErrTooLong) {
		*err = fmt.Errorf("the FLAC file is damaged or cut short (%w)", *err)
	}
}

type flacFile struct {
	stream *flac.Stream
}

func openFLAC(data []byte) (_ File, err error) {
	defer damaged(&err)
	stream, err := flac.New(bytes.NewReader(data))
	if err != nil {
		return File{}, err
	}
	f := flacFile{stream}
	head := Head{Rate: int(stream.Info.SampleRate), Channels: int(stream.Info.NChannels)}
	return File{Head: head, decode: f.decode, check: f.check}, nil
}

// eachFrame decodes the frames, each of which has a checksum, up to the length that the header states.
func (f flacFile) eachFrame(take func(*frame.Frame) error) (err error) {
	defer damaged(&err)
	// A length of 0 is unknown. Tags may follow the last frame.
	stated := f.stream.Info.NSamples
	for moments := uint64(0); stated == 0 || moments < stated; {
		next, err := f.stream.ParseNext()
		switch {
		case err == io.EOF && stated == 0:
			return nil
		case err != nil:
			return err
		case len(next.Subframes) != int(f.stream.Info.NChannels):
			return errors.New("its channels change")
		case next.SampleRate != 0 && next.SampleRate != f.stream.Info.SampleRate:
			return errors.New("its rate changes")
		}
		if err := take(next); err != nil {
			return err
		}
		moments += uint64(next.BlockSize)
	}
	return nil
}

func (f flacFile) check() error { return f.eachFrame(func(*frame.Frame) error { return nil }) }

func (f flacFile) decode(s *Sound, mostSamples int) error {
	shift := 32 - f.stream.Info.BitsPerSample
	return f.eachFrame(func(next *frame.Frame) error {
		if len(s.Samples)+int(next.BlockSize)*s.Channels > mostSamples {
			return ErrTooLong
		}
		for i := range int(next.BlockSize) {
			for _, channel := range next.Subframes {
				s.Samples = append(s.Samples, channel.Samples[i]<<shift)
			}
		}
		return nil
	})
}
