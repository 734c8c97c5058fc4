package provenance_test

import (
	"encoding/hex"
	"testing"

	"github.com/recordmill/recordmill/internal/storage/provenance"
)

func TestTheStoredForm(t *testing.T) {
	var l provenance.List
	l.Add(0x0102, 1)
	l.Add(0x0102, 199)
	l.Add(provenance.Lasting, 3)
	l.Add(0x0102, 1)
	const want = "02" + "0201000000000000" + "c901" + "0100000000000000" + "03" + "00c801" + "0103" + "0001"
	if got := hex.EncodeToString(l.Encode()); got != want {
		t.Fatalf("got %s", got)
	}
	if _, err := provenance.Decode(l.Encode(), 203); err == nil {
		t.Error("a list of 204 records passes for one of 203")
	}
}

func FuzzDecode(f *testing.F) {
	var l provenance.List
	l.Add(7, 2)
	l.Add(8, 1)
	f.Add(l.Encode(), int64(3))
	f.Fuzz(func(t *testing.T, data []byte, records int64) {
		list, err := provenance.Decode(data, records)
		if err != nil {
			return
		}
		for _, length := range list.Runs() {
			records -= length
		}
		if records != 0 {
			t.Errorf("the runs are off by %d", records)
		}
	})
}
