package avro

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
)

// readStep is the most that is allocated before the bytes that a length promises have arrived.
const readStep = 64 << 10

var errCutOff = errors.New("the file is cut off")

// An input reads a file from front to back and knows its offset.
type input struct {
	buffered *bufio.Reader
	offset   int64
}

func newInput(r io.Reader, offset int64) *input {
	return &input{buffered: bufio.NewReaderSize(r, readStep), offset: offset}
}

// Read is for bytes that must be there: the end of the file is an error.
func (in *input) Read(p []byte) (int, error) {
	n, err := in.buffered.Read(p)
	in.offset += int64(n)
	if n > 0 && errors.Is(err, io.EOF) {
		return n, nil
	}
	return n, cutOff(err)
}

func cutOff(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errCutOff
	}
	return err
}

func (in *input) isAtEnd() (bool, error) {
	_, err := in.buffered.Peek(1)
	if err == io.EOF { // A wrapped one is a failure of the layer below.
		return true, nil
	}
	return false, cutOff(err)
}

// take returns the next few bytes, which last until the next call.
func (in *input) take(n int) ([]byte, error) {
	data, err := in.buffered.Peek(n)
	if err != nil {
		return nil, cutOff(err)
	}
	in.offset += int64(n)
	_, err = in.buffered.Discard(n)
	return data, err
}

func (in *input) long() (int64, error) {
	var encoded [binary.MaxVarintLen64]byte
	for i := range encoded {
		b, err := in.buffered.ReadByte()
		if err != nil {
			return 0, cutOff(err)
		}
		in.offset++
		encoded[i] = b
		if v, n := binary.Varint(encoded[:i+1]); n > 0 {
			return v, nil
		}
	}
	return 0, damaged(errVarint)
}

// readUpTo reads to the end of r or up to limit bytes, into a buffer that grows only as they arrive.
func readUpTo(buffer []byte, r io.Reader, limit int) ([]byte, error) {
	for buffer = buffer[:0]; len(buffer) < limit; {
		if len(buffer) == cap(buffer) {
			buffer = slices.Grow(buffer, min(max(len(buffer), readStep), limit-len(buffer)))
		}
		n, err := r.Read(buffer[len(buffer):min(cap(buffer), limit)])
		buffer = buffer[:len(buffer)+n]
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return buffer, err
		}
	}
	return buffer, nil
}

// seekMarker moves past the next sync marker. If none ends before end, it moves to end or beyond.
func (in *input) seekMarker(marker []byte, end int64) error {
	for in.offset+markerSize < end {
		data, err := in.buffered.Peek(int(min(readStep, end-in.offset)))
		if err != nil {
			return cutOff(err)
		}
		if i := bytes.Index(data, marker); i >= 0 {
			_, err = in.take(i + markerSize)
			return err
		}
		if _, err := in.take(len(data) - (markerSize - 1)); err != nil {
			return err
		}
	}
	in.offset = end
	return nil
}

func damaged(cause error) error { return fmt.Errorf("the file is damaged: %w", cause) }
