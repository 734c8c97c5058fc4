package main

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/recordmill/recordmill/internal/testkit/randomspec"
	"github.com/recordmill/recordmill/internal/testkit/seeded"
)

// isFlat reports whether a classify request, which holds only flat lists, can carry the feature.
func isFlat(f *randomspec.Feature) bool {
	for _, member := range f.Features {
		if member.Features != nil || len(member.Shape) > 1 || member.Encoding != "" || member.DType == "uint64" {
			return false
		}
	}
	return true
}

func TestBuildCatBuildGivesTheSameBytes(outer *testing.T) {
	seeded.Check(outer, func(t *rapid.T) {
		dir := outer.TempDir()
		at := func(name string) string { return filepath.Join(dir, name) }
		write := func(name, text string) {
			if err := os.WriteFile(at(name), []byte(text), 0o666); err != nil {
				t.Fatal(err)
			}
		}
		recordmill := func(args ...string) string {
			var out, log bytes.Buffer
			if code := run(context.Background(), args, &console{out: &out, err: &log}); code != 0 {
				t.Fatalf("%v: %s", args, &log)
			}
			return out.String()
		}
		build := func(name, format string) string {
			recordmill("--spec="+at("s.yaml"), "--input="+at(name), "--format="+format, "--output="+at(name+".out"), "--statistics=false")
			shard, err := os.ReadFile(at(name + ".out/random-train.tfrecord-00000-of-00001"))
			if err != nil {
				t.Fatal(err)
			}
			return string(shard)
		}
		root := randomspec.Draw(t, randomspec.Options{MaxSequenceRank: rapid.IntRange(0, 3).Draw(t, "rank"), Restorable: true, Encodings: rapid.Bool().Draw(t, "encodings")})
		var records []string
		for range 3 {
			records = append(records, randomspec.JSON(t, root.Record(t)))
		}
		write("s.yaml", root.Spec(""))
		write("first", strings.Join(records, "\n"))
		want := build("first", "jsonl")
		for form, format := range map[string]string{"jsonl": "jsonl", "instances": "serving", "inputs": "serving", "examples": "serving"} {
			if form == "examples" && !isFlat(root) {
				continue
			}
			text := recordmill("cat", at("first.out"), "--format="+form, "--batch=2")
			if write(form, text); build(form, format) != want {
				t.Fatalf("through %s:\n%s", form, text)
			}
		}
	})
}
