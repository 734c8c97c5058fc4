package transforms_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/recordmill/recordmill/tfexample"
	"github.com/recordmill/recordmill/tfrecord"
	"github.com/recordmill/recordmill/transforms"
)

func TestCuttingAnArrayRecordFileChangesNothing(t *testing.T) {
	p := newProject(t, idSpec+"output: {container: array_record, group_size: 3}")
	p.write("a.jsonl", idLines(0, 9000))
	p.build(transforms.Options{})
	sound := p.files()["ids-train.array_record-00000-of-00001"]
	const chunkSize = 40 + 5 + 3*15 // of the first ids
	flipped := func(at int) string { return sound[:at] + string([]byte{^sound[at]}) + sound[at+1:] }
	for name, c := range map[string]struct {
		content  string
		rejected int64
	}{
		"sound": {sound, 0}, "a chunk's data": {flipped(64 + 2*chunkSize - 1), 3}, "a chunk's header": {flipped(64 + chunkSize), 1},
		"a block's header": {flipped(1 << 16), 3}, "cut off": {sound[:200_000], 1},
	} {
		p := newProject(t, idSpec+"output: {shuffle: true}")
		p.write("shard", c.content)
		lenient := transforms.Options{MaxBadRecords: transforms.Allowance{Count: 7}}
		if rejected := p.build(lenient).Rejected; rejected != c.rejected {
			t.Errorf("%s: %d records were rejected, want %d", name, rejected, c.rejected)
		}
		want := p.files()
		for _, lenient.RangeSize = range []int64{1 << 16, 17_777} {
			p.out += "-cut"
			if p.build(lenient); !maps.Equal(p.files(), want) {
				t.Errorf("%s: ranges of %d give another dataset", name, lenient.RangeSize)
			}
		}
	}
}

// Each file has records inside its records, so that ranges guess their first one wrongly, and bad ones whose places must hold.
func TestCuttingAFileWhoseRecordsHideOthersChangesNothing(t *testing.T) {
	example := func(id int, note []byte) []byte {
		e := &tfexample.Example{}
		tfexample.Set(e, "id", id)
		tfexample.Set(e, "note", note)
		data, _ := proto.MarshalOptions{Deterministic: true}.Marshal(e)
		return data
	}
	table, records := "id,note\n", []byte(nil)
	for id := range 90 {
		table += fmt.Sprintf("%d,\"%s\"\n", id, strings.Repeat("7,inner\n", id%7*id%90))
		var inner []byte
		for range id % 7 * id % 40 {
			inner = tfrecord.Append(inner, example(7, nil))
		}
		records = tfrecord.Append(records, example(id, inner))
		if id%15 == 14 {
			table, records = table+"bad,row\n", tfrecord.Append(records, []byte("bad"))
		}
	}
	for file, content := range map[string]string{"a.csv": table, "a.tfrecord": string(records), "open.csv": table + "1,\"" + strings.Repeat("2,x\n", 500)} {
		t.Run(file, func(t *testing.T) {
			p := newProject(t, "name: notes\ninput: {paths: data}\nfeatures: {id: int64, note: bytes}")
			p.write(file, content)
			_, wantErr := p.try(p.ctx, transforms.Options{})
			lenient := transforms.Options{MaxBadRecords: transforms.Allowance{Count: 7}}
			p.build(lenient)
			want := p.files()
			for _, size := range []int64{200, 1777} {
				p.out += "-cut"
				if _, err := p.try(p.ctx, transforms.Options{RangeSize: size}); err == nil || err.Error() != wantErr.Error() {
					t.Errorf("in ranges of %d: got %v, want %v", size, err, wantErr)
				}
				lenient.RangeSize = size
				p.build(lenient)
				if !maps.Equal(p.files(), want) || len(p.ids("train")) != 90 {
					t.Errorf("ranges of %d give another dataset", size)
				}
			}
		})
	}
}
