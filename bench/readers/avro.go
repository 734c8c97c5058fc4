package main

import (
	"bufio"
	"io"
	"os"

	"github.com/twmb/avro/ocf"

	"github.com/recordmill/recordmill/internal/sources/feed"
	"github.com/recordmill/recordmill/internal/values"
)

// readAvro decodes as a program must that learns the schema from the file: to maps and slices.
func readAvro(path string, s *sink) {
	reader := must(ocf.NewReader(bufio.NewReader(must(os.Open(path)))))
	var tape values.Tape
	for {
		var record any
		err := reader.Decode(&record)
		if err == io.EOF {
			return
		}
		tape.Reset()
		writeAny(&tape, must(record, err))
		s.Tape(feed.Place{}, &tape)
	}
}

func writeAny(tape *values.Tape, value any) {
	switch v := value.(type) {
	case int32:
		tape.Int(int64(v), 32)
	case int64:
		tape.Int(v, 64)
	case float32:
		tape.Float(float64(v), 32)
	case string:
		tape.String(values.View(v))
	case []any:
		tape.BeginList()
		for _, element := range v {
			writeAny(tape, element)
		}
		tape.End()
	case map[string]any:
		tape.BeginObject()
		for key, member := range v {
			tape.Key(key)
			writeAny(tape, member)
		}
		tape.End()
	default:
		tape.Null()
	}
}
