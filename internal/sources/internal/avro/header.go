package avro

import (
	"bytes"
	"errors"
	"fmt"
	"io"
)

const (
	magic      = "Obj\x01"
	markerSize = 16
	// maxMetadata bounds each key and value in the header.
	maxMetadata = 16 << 20
)

var errNotAvro = errors.New("the file does not begin as an Avro container file does")

// HasMagic reports whether head is the start of a container file.
func HasMagic(head []byte) bool { return bytes.HasPrefix(head, []byte(magic)) }

// A header is the start of a container file.
type header struct {
	schema []byte
	codec  codec
	marker [markerSize]byte
}

func readHeader(in *input) (*header, error) {
	start, err := in.take(len(magic))
	if errors.Is(err, errCutOff) || err == nil && !HasMagic(start) {
		return nil, errNotAvro
	}
	h := &header{codec: nullCodec}
	if err == nil {
		err = h.readMetadata(in)
	}
	if err == nil {
		_, err = io.ReadFull(in, h.marker[:])
	}
	if err != nil {
		return nil, fmt.Errorf("header, offset %d: %w", in.offset, err)
	}
	return h, h.codec.check()
}

func (h *header) readMetadata(in *input) error {
	for {
		count, err := in.long()
		if err == nil && count < 0 {
			count = -count
			_, err = in.long()
		}
		if err != nil || count == 0 {
			return err
		}
		for range count {
			if err := h.readEntry(in); err != nil {
				return err
			}
		}
	}
}

func (h *header) readEntry(in *input) error {
	key, err := in.metadataBytes()
	if err != nil {
		return err
	}
	value, err := in.metadataBytes()
	if string(key) == "avro.schema" {
		h.schema = value
	} else if string(key) == "avro.codec" && len(value) > 0 {
		h.codec = codec(value)
	}
	return err
}

func (in *input) metadataBytes() ([]byte, error) {
	n, err := in.long()
	if err != nil {
		return nil, err
	}
	if n < 0 || n > maxMetadata {
		return nil, damaged(errLength)
	}
	return readUpTo(nil, in, int(n))
}
