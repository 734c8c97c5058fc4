// Package wire carries records between Recordmill and Python. wire.py, one folder up, is the other side.
//
// Numbers travel as NumPy lays them out, so Python needs to import nothing else. A frame is, little-endian:
//
//	kind         8 bytes: a letter
//	text size    8 bytes
//	data size    8 bytes
//	text         JSON
//	data         the arrays and bytes that the text points to
package wire

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"github.com/recordmill/recordmill/internal/support/display"
)

// A Frame is one message. What it holds is reused for the next.
type Frame struct {
	Kind       byte
	Text, Data []byte
	narrowed   []byte
}

const headerSize = 24

// mostSize is that of a frame.
const mostSize = 4 << 30

// Read returns io.EOF if the other side has closed its end between two frames.
func (f *Frame) Read(r io.Reader) error {
	var header [headerSize]byte
	if _, err := io.ReadFull(r, header[:]); err != nil {
		return err
	}
	textSize, dataSize := binary.LittleEndian.Uint64(header[8:]), binary.LittleEndian.Uint64(header[16:])
	if max(textSize, dataSize) > mostSize {
		return fmt.Errorf("a message has more than %s", display.Bytes(mostSize))
	}
	f.Kind = header[0]
	f.Text, f.Data = slices.Grow(f.Text[:0], int(textSize))[:textSize], slices.Grow(f.Data[:0], int(dataSize))[:dataSize]
	_, err := io.ReadFull(r, f.Text)
	if err == nil {
		_, err = io.ReadFull(r, f.Data)
	}
	if err == io.EOF {
		return io.ErrUnexpectedEOF
	}
	return err
}

// Send writes the frame, and flushes.
func (f *Frame) Send(w *bufio.Writer) error {
	header := binary.LittleEndian.AppendUint64(w.AvailableBuffer(), uint64(f.Kind))
	header = binary.LittleEndian.AppendUint64(header, uint64(len(f.Text)))
	for _, part := range [][]byte{binary.LittleEndian.AppendUint64(header, uint64(len(f.Data))), f.Text, f.Data} {
		_, _ = w.Write(part) // the writer keeps its error
	}
	return w.Flush()
}

// Of returns a frame whose text is a value that JSON can hold.
func Of(kind byte, value any) *Frame {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return &Frame{Kind: kind, Text: text}
}

// Message returns the text of a frame that has just a string.
func (f *Frame) Message() (message string) {
	_ = json.Unmarshal(f.Text, &message) // anything else is no message
	return message
}

// The kinds that both the command and a step send.
const (
	// Described has a list of Leaf, and Columns some records of those.
	Described = 'd'
	Columns   = 'c'
)
