package transforms_test

import (
	"encoding/binary"
	"fmt"
	"maps"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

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
		"blank and bad": {files{"a.jsonl": idLines(100000, 130000), "b.jsonl": idLines(130000, 150000) + "\n\n\n\n\nbad\n" + idLines(150000, 160001)}, true},
	} {
		for _, container := range []string{"tfrecord", "array_record", "megatron"} {
			t.Run(name+"/"+container, func(t *testing.T) {
				spec := idSpec
				if container == "megatron" {
					spec += "steps: [{features: {ids: {dtype: int32, sequence_rank: 1, value: '[id % 70000, 1]'}}}, {drop: id}]\n"
				}
				p := newProject(t, spec+"output: {num_shards: 3, container: "+container+"}")
				for file, content := range c.files {
					p.write(file, content)
				}
				wantSameWhenAligned(t, p, c.isCopied)
			})
		}
	}
}

func TestShardsAreForeseenThoughTheFirstRecordsAreUnlikeTheRest(t *testing.T) {
	var lines strings.Builder
	for id := range 120_000 {
		note := strings.Repeat("x", min(id/300, 1)*40)
		fmt.Fprintf(&lines, `{"id": %d, "note": %q}`+"\n", id, note)
	}
	p := newProject(t, "name: notes\ninput: {paths: data}\nfeatures: {id: int64, note: string}\noutput: {shard_size: 3MiB}")
	p.write("a.jsonl", lines.String())
	wantSameWhenAligned(t, p, false)
}

func TestShardsOfWholeFilesAreNotCopied(t *testing.T) {
	p := newProject(t, "name: all\ninput: {paths: data, format: files}\nfeatures: {content: bytes}\noutput: {shard_size: 100KiB}")
	for n := range 400 {
		p.write(fmt.Sprint(n), strings.Repeat("x", n*7%1200))
	}
	wantSameWhenAligned(t, p, false)
}

func TestParquetShardsAreForeseenFromTheirSize(t *testing.T) {
	for _, groupRows := range []int64{250, 7000} {
		p := newProject(t, idSpec+"output: {shard_size: 800KiB}")
		p.write("a.parquet", idParquet(t, 100000, 160001, groupRows))
		wantSameWhenAligned(t, p, false)
	}
}

// wantSameWhenAligned builds without and with aligned ranges, and checks whether the latter copied any part.
func wantSameWhenAligned(t *testing.T, p *project, wantCopied bool) {
	t.Helper()
	lenient := transforms.Options{MaxBadRecords: transforms.Allowance{Count: 1}, Threads: 1}
	p.build(lenient)
	want, isCopied := p.files(), new(atomic.Bool)
	p.out += "-aligned"
	_, err := p.try(storage.WithInterceptor(p.ctx, func(op, path string) error {
		if op == "open" && strings.Contains(path, "/parts/") {
			isCopied.Store(true)
		}
		return nil
	}), transforms.Aligned(lenient))
	if err != nil || isCopied.Load() != wantCopied || !maps.Equal(p.files(), want) {
		t.Errorf("copied %v, %v", isCopied.Load(), err)
	}
}

func TestAFooterThatClaimsVastRowsIsOnlyDamage(t *testing.T) {
	file := []byte(idParquet(t, 0, 2000, 1000))
	start := len(file) - 8 - int(binary.LittleEndian.Uint32(file[len(file)-8:]))
	var footer format.FileMetaData
	p := newProject(t, idSpec)
	p.check(thrift.Unmarshal(new(thrift.CompactProtocol), file[start:len(file)-8], &footer))
	last := &footer.RowGroups[1]
	footer.NumRows, last.NumRows, last.Columns[0].MetaData.NumValues = 1<<56+1000, 1<<56, 1<<56
	changed, err := thrift.Marshal(new(thrift.CompactProtocol), &footer)
	p.check(err)
	p.write("a.parquet", string(binary.LittleEndian.AppendUint32(append(file[:start], changed...), uint32(len(changed))))+"PAR1")
	p.fails(transforms.Aligned(transforms.Options{}), "the file is damaged")
}
