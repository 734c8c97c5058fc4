package provenance

import (
	"context"

	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/parts"
	"github.com/recordmill/recordmill/internal/values/crc32c"
)

// Stored is a list in a form that is small enough to travel: its bytes, or else its file. The zero value stands for none.
type Stored struct {
	Data []byte     `json:",omitempty"`
	File parts.File `json:",omitzero"`
}

// mostInline is the size up to which a list is not worth a file.
const mostInline = 256

// Store writes the list to a folder, if it is long.
func (l *List) Store(folder *parts.Folder) (Stored, error) {
	data := l.Encode()
	if len(data) <= mostInline {
		return Stored{Data: data}, nil
	}
	file, err := folder.WriteBytes(data)
	return Stored{File: file}, err
}

// IsKnown reports whether there is a list.
func (s Stored) IsKnown() bool { return s.Data != nil || s.File.Path != "" }

// Load reads the list, which must be one of so many records.
func (s Stored) Load(ctx context.Context, records int64) (_ *List, err error) {
	if s.Data == nil {
		if s.Data, err = storage.ReadFile(ctx, s.File.Path); err != nil {
			return nil, err
		}
		if crc32c.Update(0, s.Data) != s.File.CRC32C {
			return nil, ErrMalformed
		}
	}
	return Decode(s.Data, records)
}
