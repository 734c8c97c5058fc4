package audio

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
)

// The codings of a WAV file. An extensible one names its own further on.
const (
	integers   = 1
	floats     = 3
	extensible = 0xfffe
)

var (
	little         = binary.LittleEndian
	errWAVCutShort = errors.New("the WAV file is cut short")
)

func openWAV(chunks []byte) (File, error) {
	var format []byte
	for len(chunks) >= 8 {
		name, size, rest := string(chunks[:4]), int64(little.Uint32(chunks[4:])), chunks[8:]
		// A program that writes to a pipe cannot go back to state the size.
		if name == "data" && (size >= 0x7fff0000 && size > int64(len(rest)) || size == 0 && !beginsChunk(rest)) {
			size = int64(len(rest))
		}
		switch {
		case size > int64(len(rest)):
			return File{}, errWAVCutShort
		case name == "fmt ":
			format = rest[:size]
		case name == "data":
			return openSamples(format, rest[:size])
		}
		chunks = rest[min(size+size%2, int64(len(rest))):]
	}
	return File{}, errWAVCutShort
}

func beginsChunk(data []byte) bool {
	return len(data) >= 8 && data[0] >= 'A' && int64(little.Uint32(data[4:])) <= int64(len(data)-8)
}

func openSamples(format, data []byte) (File, error) {
	const shortest, ownCodingAt = 16, 24
	if len(format) < shortest {
		return File{}, errors.New("the WAV file does not say how its samples are stored")
	}
	coding, head := little.Uint16(format), Head{Channels: int(little.Uint16(format[2:])), Rate: int(little.Uint32(format[4:]))}
	if coding == extensible && len(format) >= ownCodingAt+2 {
		coding = little.Uint16(format[ownCodingAt:])
	}
	size := (int(little.Uint16(format[14:])) + 7) / 8
	switch {
	case coding == integers && (size < 1 || size > 4), coding == floats && size != 4 && size != 8, coding != integers && coding != floats:
		return File{}, ErrOtherFormat
	case int(little.Uint16(format[12:])) != size*head.Channels || head.Channels == 0:
		return File{}, errors.New("the WAV file's header is damaged: its sizes do not agree")
	case len(data)%(size*head.Channels) != 0:
		return File{}, errWAVCutShort
	}
	return ofSamples(head, coding, size, data), nil
}

func ofSamples(head Head, coding uint16, size int, data []byte) File {
	check := func() error {
		if coding == floats {
			return checkFloats(data, size)
		}
		return nil
	}
	decode := func(s *Sound, mostSamples int) error {
		if len(data)/size > mostSamples {
			return ErrTooLong
		}
		s.Samples = make([]int32, len(data)/size)
		if coding == floats {
			return s.readFloats(data, size)
		}
		s.readIntegers(data, size)
		return nil
	}
	return File{Head: head, decode: decode, check: check}
}

func (s *Sound) readIntegers(data []byte, size int) {
	for i := range s.Samples {
		var v uint32
		for _, b := range data[i*size:][:size] {
			v = v>>8 | uint32(b)<<24
		}
		if size == 1 {
			v ^= 1 << 31 // only these are unsigned
		}
		s.Samples[i] = int32(v)
	}
}

func floatAt(data []byte, size, i int) float64 {
	if size == 8 {
		return math.Float64frombits(little.Uint64(data[i*size:]))
	}
	return float64(math.Float32frombits(little.Uint32(data[i*size:])))
}

func notANumber(sample int) error { return fmt.Errorf("the audio's sample %d is NaN", sample) }

func checkFloats(data []byte, size int) error {
	for i := range len(data) / size {
		if math.IsNaN(floatAt(data, size, i)) {
			return notANumber(i)
		}
	}
	return nil
}

func (s *Sound) readFloats(data []byte, size int) error {
	for i := range s.Samples {
		v := floatAt(data, size, i)
		if math.IsNaN(v) {
			return notANumber(i)
		}
		s.Samples[i], s.IsClipped = int32(min(max(math.Round(v*(1<<31)), math.MinInt32), math.MaxInt32)), s.IsClipped || math.Abs(v) > 1
	}
	return nil
}

// AppendWAV appends the sound as a file of 16 bits.
func (s *Sound) AppendWAV(dst []byte) []byte {
	size := uint32(2 * len(s.Samples))
	dst = little.AppendUint32(append(little.AppendUint32(append(dst, "RIFF"...), 36+size), "WAVEfmt "...), 16)
	dst = little.AppendUint32(little.AppendUint16(little.AppendUint16(dst, integers), uint16(s.Channels)), uint32(s.Rate))
	dst = little.AppendUint16(little.AppendUint16(little.AppendUint32(dst, uint32(2*s.Channels*s.Rate)), uint16(2*s.Channels)), 16)
	dst = little.AppendUint32(append(dst, "data"...), size)
	for _, v := range s.Samples {
		dst = little.AppendUint16(dst, uint16(Narrow(v)))
	}
	return dst
}
