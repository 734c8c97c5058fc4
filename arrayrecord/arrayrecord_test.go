package arrayrecord

import (
	"bytes"
	"encoding/hex"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

var compressions = []Compression{None, Zstd, Brotli, Snappy}

func write(t testing.TB, options Options, records ...[]byte) []byte {
	t.Helper()
	var file bytes.Buffer
	w, err := NewWriter(&file, options)
	for i := 0; i < len(records) && err == nil; i++ {
		err = w.Write(records[i])
	}
	if err != nil || w.Close() != nil {
		t.Fatal("writing failed:", err)
	}
	return file.Bytes()
}

// readAll goes on past recoverable damage, and returns every error.
func readAll(r *Reader) (records [][]byte, faults []*DamageError) {
	for {
		record, err := r.Next()
		damage, isDamage := errors.AsType[*DamageError](err)
		if err == nil {
			records = append(records, bytes.Clone(record))
		} else if isDamage {
			faults = append(faults, damage)
		}
		if err != nil && (!isDamage || !damage.Recoverable) {
			return records, faults
		}
	}
}

func TestTheSignatureIsRiegelis(t *testing.T) {
	want := "83af70d10d884a3f0000000000000000400000000000000091bac23c9287e1a9" + "0000000000000000e19f13c0e9b1c37273000000000000000000000000000000"
	if file := write(t, Options{}); hex.EncodeToString(file[:64]) != want || !HasMagic(file) || len(file) != 2*blockSize {
		t.Errorf("got %d bytes that begin with %x", len(file), file[:64])
	}
}

func checkEveryWayOfReading(t *testing.T, file []byte, want [][]byte, cuts ...int64) {
	t.Helper()
	size := int64(len(file))
	var got [][]byte
	cuts = append(append([]int64{0}, cuts...), size)
	for i := range cuts[1:] {
		r, err := NewSectionReader(bytes.NewReader(file), size, cuts[i], cuts[i+1])
		if err != nil {
			t.Fatal(err)
		}
		records, faults := readAll(r)
		if got = append(got, records...); faults != nil {
			t.Fatalf("cut at %v: %v", cuts, faults[0])
		}
	}
	if !slices.EqualFunc(got, want, bytes.Equal) {
		t.Fatalf("cut at %v: got %d records, which are not the %d", cuts, len(got), len(want))
	}
	f, err := Open(bytes.NewReader(file), size)
	if err != nil || f.Len() != int64(len(want)) {
		t.Fatal("Open:", err)
	}
	for i := 0; i < len(want); i += 1 + len(want)/50 {
		if record, err := f.AppendRecord(nil, int64(i)); err != nil || !bytes.Equal(record, want[i]) {
			t.Fatalf("record %d differs: %v", i, err)
		}
	}
	if _, err := f.AppendRecord(nil, f.Len()); err == nil {
		t.Error("there is a record after the last")
	}
}

func TestChunksMayEndAnywhereNearABlock(t *testing.T) {
	for size := blockSize - 320; size < blockSize; size++ {
		records := [][]byte{make([]byte, size), nil}
		checkEveryWayOfReading(t, write(t, Options{}, records...), records, blockSize-1, blockSize, blockSize+25)
	}
}

func TestRandomFiles(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 40 {
		records := make([][]byte, random.IntN(60))
		for i := range records {
			records[i] = make([]byte, random.IntN(1+1<<random.IntN(18)))
			for j := range records[i] {
				records[i][j] = byte(random.IntN(4))
			}
		}
		options := Options{Compression: compressions[round%4], GroupSize: 1 + random.IntN(2)*random.IntN(9)}
		file := write(t, options, records...)
		if options.Threads = 3; !bytes.Equal(file, write(t, options, records...)) {
			t.Errorf("%+v: threads change the bytes", options)
		}
		cuts := []int64{random.Int64N(int64(len(file))), random.Int64N(int64(len(file))), random.Int64N(int64(len(file)))}
		slices.Sort(cuts)
		checkEveryWayOfReading(t, file, records, cuts...)
	}
}

func TestGroupsThatCompressVeryWell(t *testing.T) {
	for _, compression := range compressions {
		records := append(make([][]byte, 70_000), make([]byte, 5<<20))
		checkEveryWayOfReading(t, write(t, Options{Compression: compression, GroupSize: 70_000}, records...), records, blockSize)
	}
}

func TestDamageIsNamed(t *testing.T) {
	sound := write(t, Options{GroupSize: 2}, []byte("ab"), []byte("cd"), make([]byte, blockSize), []byte("ef"), []byte("gh"))
	const second = 64 + chunkHeaderSize + 8
	footer, _ := findFooter(bytes.NewReader(sound), int64(len(sound)))
	flipped := func(at int64) []byte {
		file := bytes.Clone(sound)
		file[at] ^= 1
		return file
	}
	transposed := bytes.Clone(sound)
	transposed[64+24] = transposedChunk
	sealChunk(transposed[64:second])
	for cause, c := range map[string]struct {
		file            []byte
		offset          int64
		records, faults int
	}{
		"may not be an ArrayRecord": {flipped(30), 0, 0, 1},
		"chunk's header":            {flipped(second + 9), second, 2, 1},
		"chunk's data":              {flipped(second - 1), 64, 3, 2},
		"block header":              {flipped(blockSize + 9), second, 3, 2},
		"footer is damaged":         {flipped(footer + 50), footer, 5, 1},
		"cut off 9 bytes":           {sound[:second+9], second, 2, 1},
		"without a footer":          {sound[:footer], footer, 5, 1},
		"transposed":                {transposed, 64, 0, 1},
	} {
		records, faults := readAll(NewReader(bytes.NewReader(c.file)))
		if len(records) != c.records || len(faults) != c.faults || faults[0].Offset != c.offset || !strings.Contains(faults[0].Cause, cause) {
			t.Errorf("%s: got %d records and %v", cause, len(records), faults)
		}
	}
	r := NewReader(bytes.NewReader(sound))
	r.MaxRecordSize = 100
	if records, faults := readAll(r); len(records) != 4 || len(faults) != 1 || !errors.Is(faults[0], ErrTooLarge) {
		t.Errorf("with a limit: got %d records and %v", len(records), faults)
	}
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, io.ErrShortWrite }

func TestAFailedWriteIsReported(t *testing.T) {
	if w, _ := NewWriter(fullDisk{}, Options{}); w.Write(nil) != nil || w.Close() != io.ErrShortWrite {
		t.Error("Close did not fail")
	}
}

// FuzzChunk gives its input sound hashes, since damage would otherwise never get past them.
func FuzzChunk(f *testing.F) {
	for _, compression := range compressions {
		file := write(f, Options{Compression: compression, GroupSize: 2}, []byte("mill mill mill mill"), nil)
		h, chunk, rest := cutChunk(file[64:])
		f.Add(chunk[chunkHeaderSize:], h.records, h.decodedSize, false)
		h, chunk, _ = cutChunk(rest)
		f.Add(chunk[chunkHeaderSize:], h.records, h.decodedSize, true)
	}
	f.Fuzz(func(t *testing.T, data []byte, records, decodedSize int64, isFooter bool) {
		var file bytes.Buffer
		w, _ := NewWriter(&file, Options{})
		h, chunk := chunkHeader{kind: recordsChunk, dataSize: int64(len(data)), records: records & 0xfffff, decodedSize: decodedSize}, append(make([]byte, chunkHeaderSize), data...)
		h.put(chunk)
		sealChunk(chunk)
		if w.place(h, chunk); isFooter {
			w.placePadded(group{}, w.codec)
			w.placePadded(postscript(64), w.codec)
			w.flush()
		} else {
			w.entries.add(appendNumbers(nil, 64, decodedSize, h.records))
			w.records = h.records
			_ = w.Close()
		}
		got, faults := readAll(NewReader(bytes.NewReader(file.Bytes())))
		if !isFooter && h.records > 0 && int64(len(got)+len(faults)) != h.records {
			t.Errorf("%d records gave %d and %d faults", h.records, len(got), len(faults))
		}
		if opened, err := Open(bytes.NewReader(file.Bytes()), int64(file.Len())); err == nil && opened.Len() > 0 {
			if record, err := opened.AppendRecord(nil, 0); !isFooter && faults == nil && (err != nil || !bytes.Equal(record, got[0])) {
				t.Errorf("by index: %v", err)
			}
		}
	})
}

func FuzzFile(f *testing.F) {
	sound := write(f, Options{}, make([]byte, blockSize), []byte("mill"))
	f.Add(uint32(70), []byte{1}, uint32(len(sound)), uint32(100))
	f.Fuzz(func(t *testing.T, at uint32, patch []byte, size, cut uint32) {
		file := bytes.Clone(sound)
		copy(file[int(at)%len(file):], patch)
		file = file[:min(int(size), len(file))]
		records, faults := readAll(NewReader(bytes.NewReader(file)))
		if faults == nil && (len(records) != 2 || string(records[1]) != "mill") {
			t.Errorf("got %d records and no fault", len(records))
		}
		r, err := NewSectionReader(bytes.NewReader(file), int64(len(file)), int64(cut), int64(len(file)))
		if err != nil {
			t.Fatal(err)
		}
		readAll(r)
	})
}
