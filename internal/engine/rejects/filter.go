package rejects

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"

	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/support/display"
)

// CopyWithout copies the lines of rejected.jsonl or dropped.jsonl but for those of some inputs, and returns how many it has left out.
func CopyWithout(ctx context.Context, w io.Writer, path string, isLeftOut func(source, file string) bool) (leftOut int64, err error) {
	file, err := storage.Open(ctx, path, "", 0, -1)
	if err != nil {
		return 0, err
	}
	defer func() { err = cmp.Or(err, file.Close()) }()
	for lines := bufio.NewReader(file); ; {
		line, err := lines.ReadBytes('\n')
		if err == io.EOF && len(line) == 0 {
			return leftOut, nil
		} else if err != nil {
			return 0, err
		}
		var place struct{ Source, File string }
		if err := json.Unmarshal(line, &place); err != nil {
			return 0, fmt.Errorf("%s: %w", display.Escape(path), err)
		}
		if isLeftOut(place.Source, place.File) {
			leftOut++
		} else if _, err := w.Write(line); err != nil {
			return 0, err
		}
	}
}
