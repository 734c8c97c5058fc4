// Package parts holds serialized records in temporary files, between the step that
// makes them and the step that writes shards, and shuffles them on the way.
//
// A part is framed records, one after another. In a shuffle each has an 8-byte
// key in front, and a part is sorted by it. A run is parts to be read in turn: the
// whole split or, in a shuffle, one sorted stream of it.
package parts

// KeySize is the size of a record's shuffle key.
const KeySize = 8

// maxPartSize is where a part ends, unless one record is larger.
const maxPartSize = 64 << 20

// A block's size trades the length of an index against the bytes read to no use by whoever starts in its middle.
const (
	PlainBlockSize  = 4 << 20
	sortedBlockSize = 256 << 10
	mergedBlockSize = 1 << 20
)

// A Part is a file, or the stretch of one from Offset on.
type Part struct {
	Path   string
	Offset int64 `json:",omitempty"`
	// IsCut says that the file goes on after Blocks.
	IsCut  bool `json:",omitempty"`
	Blocks []Block
}

// A Block is whole records, and the place where reading can start.
type Block struct {
	Records  int64  `json:"n"`
	Bytes    int64  `json:"b"`
	CRC      uint32 `json:"c"`
	FirstKey uint64 `json:"k,omitempty"`
}

// A Run is parts to be read in turn.
type Run []Part

// Size returns the records and bytes in some runs.
func Size(runs ...Run) (records, bytes int64) {
	for _, run := range runs {
		for _, part := range run {
			for _, block := range part.Blocks {
				records, bytes = records+block.Records, bytes+block.Bytes
			}
		}
	}
	return records, bytes
}
