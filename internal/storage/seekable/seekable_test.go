package seekable

import (
	"bytes"
	"io"
	"math/rand/v2"
	"testing"
)

func TestReadsInAnyOrderAndFewOpens(t *testing.T) {
	data := make([]byte, 1<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	opens := 0
	open := func(offset int64) (io.ReadCloser, error) {
		opens++
		return io.NopCloser(bytes.NewReader(data[offset:])), nil
	}
	size, random := int64(len(data)), rand.New(rand.NewPCG(1, 1))
	for name, r := range map[string]*Reader{"anywhere": New(size, false, open), "sequential": NewSequential(size, func() (io.ReadCloser, error) { return open(0) })} {
		check := func(offset int64) {
			got := make([]byte, 700)
			n, err := r.ReadAt(got, offset)
			if want := data[offset:min(offset+700, size)]; !bytes.Equal(got[:n], want) || (err == io.EOF) != (len(want) < 700) {
				t.Fatalf("%s: at %d: got %d bytes and %v", name, offset, n, err)
			}
		}
		opens = 0
		for offset := int64(0); offset <= size; offset += 1000 {
			check(offset)
		}
		if opens != 1 || r.copy != nil {
			t.Errorf("%s: reading in order took %d streams", name, opens)
		}
		for range 500 {
			check(random.Int64N(size))
		}
		if r.isSequential && opens > 6 || r.Close() != nil || r.copy != nil {
			t.Errorf("%s: reading in any order took %d streams", name, opens)
		}
	}
}

func TestASourceThatIsShorterThanStated(t *testing.T) {
	r := New(10, true, func(int64) (io.ReadCloser, error) { return io.NopCloser(io.MultiReader()), nil })
	if _, err := r.ReadAt(make([]byte, 5), 0); err != io.ErrUnexpectedEOF {
		t.Errorf("got %v", err)
	}
}
