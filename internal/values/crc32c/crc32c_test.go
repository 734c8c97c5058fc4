package crc32c

import (
	"hash/crc32"
	"math/rand/v2"
	"testing"
)

func TestTwoChecksumsCombineToThatOfTheWhole(t *testing.T) {
	data := make([]byte, 5000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	for cut := range data {
		first, second := Update(0, data[:cut]), Update(0, data[cut:])
		if want := crc32.Checksum(data[:cut], castagnoli); first != want {
			t.Fatalf("%d bytes: got %#x, want %#x", cut, first, want)
		}
		want := crc32.Checksum(data, castagnoli)
		if continued, combined := Update(first, data[cut:]), Combine(first, second, int64(len(data)-cut)); continued != want || combined != want {
			t.Fatalf("cut at %d: got %#x and %#x, want %#x", cut, continued, combined, want)
		}
	}
}

func TestAMaskedChecksumIsTensorFlows(t *testing.T) {
	emptyRecordsLength := make([]byte, 8)
	if got := Masked(emptyRecordsLength); got != 0x07980329 || Unmask(got) != Update(0, emptyRecordsLength) {
		t.Errorf("got %#x", got)
	}
}
