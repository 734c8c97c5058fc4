package ffmpeg

import (
	"bytes"
	"encoding/binary"
	"io"
)

// isCutShort reports whether a file lacks a part of its structure. For these formats ffmpeg would give what there is, without a word.
func isCutShort(file *io.SectionReader, format string) bool {
	head := bytesAt(file, 0, signatureSize)
	switch {
	case bytes.HasPrefix(head, []byte("RIFF")):
		return statesMore(file, 8, binary.LittleEndian.Uint32(head[4:]))
	case format == "aiff":
		return statesMore(file, 8, binary.BigEndian.Uint32(head[4:]))
	case format == "mp3":
		return isShortMP3(file, head)
	case format == "ogg":
		return lacksPages(file)
	case format == "flv":
		return endsWithinTag(file)
	case format == "gif":
		const trailer = 0x3b
		return bytes.IndexByte(bytesAt(file, file.Size()-4, 4), trailer) < 0
	}
	return false
}

// bytesAt returns zeros for those that lie outside the file.
func bytesAt(file *io.SectionReader, offset int64, size int) []byte {
	data := make([]byte, size)
	_, _ = file.ReadAt(data, offset) // ffmpeg would meet the same error
	return data
}

// statesMore allows for a missing byte of padding, and for the huge size that is written to a pipe.
func statesMore(file *io.SectionReader, start int64, size uint32) bool {
	return size < 0x7fff0000 && start+int64(size) > file.Size()+1
}

// isShortMP3 goes by the size in the Xing header, which most encoders write after any ID3 tag.
func isShortMP3(file *io.SectionReader, head []byte) bool {
	const tagHeaderSize, hasFramesAndBytes = 10, 3
	var start int64
	if bytes.HasPrefix(head, []byte("ID3")) {
		for _, sevenBits := range head[6:tagHeaderSize] {
			start = start<<7 | int64(sevenBits)
		}
		start += tagHeaderSize
	}
	frame := bytesAt(file, start, 64)
	at := max(bytes.Index(frame[:48], []byte("Xing")), bytes.Index(frame[:48], []byte("Info")))
	// Some encoders count the tag in the size, so it is not added.
	return at >= 0 && frame[at+7]&hasFramesAndBytes == hasFramesAndBytes && statesMore(file, 0, binary.BigEndian.Uint32(frame[at+12:]))
}

// lacksPages goes by the sizes and numbers of an Ogg file's pages. A recording of a live stream has a gap after its headers.
func lacksPages(file *io.SectionReader) bool {
	const headerSize, mostSegments, beginsStream = 27, 255, 2
	nextNumbers := map[uint32]uint32{}
	for offset := int64(0); offset <= file.Size(); {
		page := bytesAt(file, offset, headerSize+mostSegments)
		if !bytes.HasPrefix(page, []byte("OggS")) {
			return false // the end, a tag, or damage that ffmpeg reports
		}
		position := int64(binary.LittleEndian.Uint64(page[6:]))
		stream, number := binary.LittleEndian.Uint32(page[14:]), binary.LittleEndian.Uint32(page[18:])
		if page[5]&beginsStream != 0 {
			delete(nextNumbers, stream)
		}
		wanted, isPastHeaders := nextNumbers[stream]
		if isPastHeaders && number != wanted {
			return true
		} else if isPastHeaders || position > 0 {
			nextNumbers[stream] = number + 1
		}
		offset += headerSize
		for _, length := range page[headerSize:][:page[headerSize-1]] {
			offset += 1 + int64(length)
		}
	}
	return true
}

// endsWithinTag goes by the size of the last one, which stands both in its header and after it.
func endsWithinTag(file *io.SectionReader) bool {
	const headerSize = 11
	size := int64(binary.BigEndian.Uint32(bytesAt(file, file.Size()-4, 4)))
	stated := binary.BigEndian.Uint32(bytesAt(file, file.Size()-4-size, 4)) & 0xffffff
	return int64(stated)+headerSize != size
}
