package archive

import (
	"archive/zip"
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"sync"
	"sync/atomic"

	"github.com/klauspost/compress/flate"
)

var (
	errChecksum = errors.New("the member is damaged: its checksum is wrong")
	errSize     = errors.New("the member is damaged, or is not of the size that the archive states")
)

// A zipMember reads one member of a zip file, and remembers whether its checksum holds.
type zipMember struct {
	archive io.ReaderAt
	file    *zip.File
	// isSound is set by any stream that has gone from the start to the end.
	isSound atomic.Bool
	// verifying lets one caller read the member while the others wait. It guards damage.
	verifying sync.Mutex
	damage    error
}

func (m *zipMember) open(offset int64) (io.ReadCloser, error) {
	const encryptedFlag = 1
	if m.file.Flags&encryptedFlag != 0 {
		return nil, errors.New("the member is encrypted")
	}
	if offset > 0 && m.file.Method == zip.Store {
		start, err := m.file.DataOffset()
		return section(m.archive, start+offset, start+int64(m.file.UncompressedSize64)), explainZip(err)
	}
	content, err := m.file.Open()
	if errors.Is(err, zip.ErrAlgorithm) {
		return nil, fmt.Errorf("the member has zip's compression method %d; only deflate, bzip2 and zstd can be read",
			m.file.Method)
	} else if err != nil {
		return nil, explainZip(err)
	}
	// Open has read the header up to the name, so this reads on from there.
	if err := checkName(m.archive, m.file); err != nil {
		return nil, cmp.Or(err, content.Close())
	}
	r := &zipStream{ReadCloser: content, member: m, left: m.file.UncompressedSize64}
	if _, err := io.CopyN(io.Discard, r, offset); err != nil {
		return nil, cmp.Or(err, r.Close())
	}
	return r, nil
}

func (m *zipMember) verify(ctx context.Context) error {
	if m.isSound.Load() {
		return nil
	}
	m.verifying.Lock()
	defer m.verifying.Unlock()
	if m.isSound.Load() || m.damage != nil {
		return m.damage
	}
	err := m.readAll(ctx)
	if err == errChecksum || err == errSize {
		m.damage = err // unlike a failure of storage, it will not pass
	}
	return err
}

func (m *zipMember) readAll(ctx context.Context) error {
	content, err := m.open(0)
	if err != nil {
		return err
	}
	defer func() { _ = content.Close() }() // Read gives every error
	buffer := make([]byte, min(m.file.UncompressedSize64, 256<<10)+1)
	for ctx.Err() == nil {
		if _, err := content.Read(buffer); err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
	}
	return ctx.Err()
}

// A zipStream compares the checksum with its last byte, since a caller who knows the size reads no further.
type zipStream struct {
	io.ReadCloser
	member *zipMember
	left   uint64
	// crc is kept only for a member that states 0, which archive/zip takes for no checksum.
	crc uint32
}

func (z *zipStream) Read(p []byte) (int, error) {
	n, err := z.ReadCloser.Read(p)
	z.left -= uint64(n)
	if z.left == 0 && err == nil {
		_, err = io.CopyN(io.Discard, z.ReadCloser, 1)
	}
	if z.member.file.CRC32 == 0 {
		z.crc = crc32.Update(z.crc, crc32.IEEETable, p[:n])
	}
	if err == io.EOF && z.crc != 0 {
		return 0, errChecksum
	}
	if err == io.EOF {
		z.member.isSound.Store(true)
	} else if err != nil {
		return 0, explainZip(err) // bytes beside an error would let io.ReadFull drop it
	}
	return n, err
}

func explainZip(err error) error {
	switch {
	case errors.Is(err, zip.ErrChecksum):
		return errChecksum
	case errors.Is(err, zip.ErrFormat), err == io.ErrUnexpectedEOF, errors.As(err, new(flate.CorruptInputError)):
		return errSize
	}
	return err
}
