package arrayrecord

import (
	"bytes"

	"google.golang.org/protobuf/encoding/protowire"
)

// The footer's first record is its metadata, and each further one is an entry for a chunk. All are protos, as is the postscript.
const (
	formatVersion   = 1
	postscriptMagic = 0x71930e704fdae05e
	// optionsField follows the version and the counts of chunks and records.
	optionsField = 4
)

// appendNumbers writes a proto whose fields from 1 on are these.
func appendNumbers(dst []byte, numbers ...int64) []byte {
	for i, number := range numbers {
		dst = protowire.AppendVarint(append(dst, byte(i+1)<<3), uint64(number))
	}
	return dst
}

// parseNumbers returns a proto's first three fields that are numbers, and the one field that is bytes.
func parseNumbers(proto []byte) (numbers [3]int64, content []byte, ok bool) {
	for len(proto) > 0 {
		field, kind, size := protowire.ConsumeField(proto)
		if size < 0 {
			return numbers, nil, false
		}
		_, _, tag := protowire.ConsumeTag(proto)
		if kind == protowire.BytesType {
			content, _ = protowire.ConsumeBytes(proto[tag:])
		} else if kind == protowire.VarintType && int(field) <= len(numbers) {
			number, _ := protowire.ConsumeVarint(proto[tag:])
			numbers[field-1] = int64(number)
		}
		proto = proto[size:]
	}
	return numbers, content, true
}

func footerMetadata(chunks, records int64, options string) []byte {
	inner := protowire.AppendTag(appendNumbers(nil, formatVersion, chunks, records), optionsField, protowire.BytesType)
	return protowire.AppendBytes(protowire.AppendTag(nil, 1, protowire.BytesType), protowire.AppendString(inner, options))
}

// postscript has its one record three times.
func postscript(footerOffset int64) (g group) {
	for range 3 {
		g.add(appendNumbers(nil, footerOffset, postscriptMagic))
	}
	return g
}

// parsePostscript takes a file's last block, which is at an offset.
func parsePostscript(block []byte, offset int64) (footerOffset int64, ok bool) {
	c := chunkReader{in: bytes.NewReader(block), offset: offset}
	g, err := c.readGroup(blockSize)
	if err != nil || g.records != 3 || offset%blockSize != 0 {
		return 0, false
	}
	numbers, _, ok := parseNumbers(g.next())
	return numbers[0], ok && numbers[1] == postscriptMagic && numbers[0] >= 0 && numbers[0] < offset
}
