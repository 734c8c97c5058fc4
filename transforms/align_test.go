package transforms_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/transforms"
)

func idParquet(t *testing.T, from, to int, groupRows int64) string {
	type row struct {
		ID int64 `parquet:"id"`
	}
	var rows []row
	for _, id := range idRange(from, to) {
		rows = append(rows, row{id})
	}
	var file strings.Builder
	if err := parquet.Write(&file, rows, parquet.MaxRowsPerRowGroup(groupRows), parquet.PageBufferSize(4096)); err != nil {
		t.Fatal(err)
	}
	return file.String()
}

func TestRangesInLineWithShardsAreNotCopied(t *testing.T) {
	var rows strings.Builder
	for id := range 60001 {
		fmt.Fprint(&rows, "\r\n", id+100000, ",x")
	}
	type files = map[string]string
	for name, c := range map[string]struct {
		files    files
		isCopied bool
	}{
		"lines":   {files{"a.jsonl": idLines(100000, 160001)}, false},
		"rows":    {files{"a.csv": "\ufeffTitle\r\nid,note" + rows.String()}, false},
		"Parquet": {files{"a.parquet": idParquet(t, 100000, 160001, 7000)}, false},
		"several": {files{
			"a.jsonl": idLines(100000, 120000), "b.csv": "id,note\n", "c.parquet": idParquet(t, 120000, 145000, 9000),
			"d.jsonl": "", "e.jsonl": strings.TrimSpace(idLines(145000, 160000)), "f.parquet": idParquet(t, 0, 0, 1),
		}, false},
		"one row group": {files{"a.parquet": idParquet(t, 100000, 160001, 70000)}, true},
		"a quote":       {files{"a.csv": "id,note" + rows.String() + "\r\n1,\"" + strings.Repeat("2,x\r\n", 90000) + "\""}, true},
		"blank and bad": {files{"a.jsonl": idLines(100000, 110000), "b.jsonl": idLines(110000, 150000) + "\n\n\n\n\nbad\n" + idLines(150000, 160001)}, true},
	} {
		p, lenient := newProject(t, idSpec+"output: {num_shards: 3}"), transforms.Options{MaxBadRecords: transforms.Allowance{Count: 1}, Threads: 1}
		for file, content := range c.files {
			p.write(file, content)
		}
		p.build(lenient)
		want, isCopied := p.files(), false
		p.out += "-aligned"
		_, err := p.try(storage.WithInterceptor(p.ctx, func(op, path string) error {
			isCopied = isCopied || op == "open" && strings.Contains(path, "/parts/")
			return nil
		}), transforms.Aligned(lenient))
		if err != nil || isCopied != c.isCopied || !maps.Equal(p.files(), want) {
			t.Errorf("%s: copied %v, %v", name, isCopied, err)
		}
	}
}
