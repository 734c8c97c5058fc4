package arrayrecord_test

import (
	"bytes"
	"fmt"
	"log"

	"github.com/recordmill/recordmill/arrayrecord"
)

func Example() {
	var stored bytes.Buffer
	w, err := arrayrecord.NewWriter(&stored, arrayrecord.Options{Compression: arrayrecord.Zstd})
	if err != nil {
		log.Fatal(err)
	}
	for _, grain := range []string{"rye", "oats", "barley"} {
		if err := w.Write([]byte(grain)); err != nil {
			log.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		log.Fatal(err)
	}

	file, err := arrayrecord.Open(bytes.NewReader(stored.Bytes()), int64(stored.Len()))
	if err != nil {
		log.Fatal(err)
	}
	record, err := file.AppendRecord(nil, 1)
	fmt.Println(file.Len(), string(record), err)
	// Output: 3 oats <nil>
}
