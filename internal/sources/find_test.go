package sources_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/recordmill/recordmill/internal/sources"
)

func TestFind(t *testing.T) {
	tree := files{}
	for _, name := range []string{
		"d/b.csv", "d/a.csv", "d/x/y/c.csv", "d/x/e.tsv", "d/.hidden.csv", "d/.git/f.csv", "d/_SUCCESS", "d/_temporary/0/g.csv", "d/~$a.csv", "d/README.md",
		"odd/a b.csv", "odd/50%25.csv", "odd/n#1.csv", "odd/r[1].csv", "odd/r1.csv", "odd/s[2]/h.csv", "odd/_DSC1.csv",
		"built/n-train.tfrecord-00000-of-00001", "built/manifest.json", "built/features.json",
		"days/1/i.csv", "days/1/DONE", "days/2/j.csv", "out/k.csv",
	} {
		tree[name] = ""
	}
	// The folder of the spec is no pattern.
	dir := tree.writeTo(filepath.Join(t.TempDir(), "base [x]*"))
	must(0, os.Symlink("d", filepath.Join(dir, "link")))
	for _, c := range []struct{ input, want, warnings string }{
		{input: `paths: "d/*.csv"`, want: "d/a.csv|d/b.csv"},
		{input: `paths: "d/**/*.csv"`, want: "d/a.csv|d/b.csv|d/x/y/c.csv"},
		{input: `paths: "d/**/*.{csv,tsv}"`, want: "d/a.csv|d/b.csv|d/x/e.tsv|d/x/y/c.csv"},
		{input: `paths: "d/?/*.tsv"`, want: "d/x/e.tsv"},
		{input: "paths: d", want: "d/a.csv|d/b.csv|d/x/e.tsv|d/x/y/c.csv", warnings: "skipped …README.md, which does not look like data…"},
		{input: `paths: [d/.hidden.csv, d/README.md]`, want: "d/.hidden.csv|d/README.md"},
		{input: `paths: "d/.h*"`, want: "d/.hidden.csv"},
		{input: `paths: [d/b.csv, "d/*.csv", ./d/x/../a.csv, link/a.csv]`, want: "d/a.csv|d/b.csv"},
		{input: "paths: odd", want: "odd/50%25.csv|odd/_DSC1.csv|odd/a b.csv|odd/n#1.csv|odd/r1.csv|odd/r[1].csv|odd/s[2]/h.csv"},
		{input: `paths: ["odd/r[1].csv", "odd/n#1.csv", "odd/50%25.csv"]`, want: "odd/50%25.csv|odd/n#1.csv|odd/r[1].csv"},
		{input: `paths: "odd/r[0-9].csv"`, want: "odd/r1.csv"},
		{input: `paths: "odd/s[2]/*.csv"`, want: "odd/s[2]/h.csv"},
		{input: "paths: built", want: "built/n-train.tfrecord-00000-of-00001"},
		{input: "paths: days, ready_marker: DONE", want: "days/1/i.csv", warnings: "…2 has no DONE yet…"},
		{input: `paths: "**/[jk].csv"`, want: "days/2/j.csv"},
		{input: "splits: {dev: d/a.csv, test: d/a.csv}", want: "d/a.csv|d/a.csv", warnings: "…a.csv is in both the splits dev and test"},
	} {
		t.Run(c.input, func(t *testing.T) {
			var names, warnings []string
			options := sources.FindOptions{Exclude: filepath.Join(dir, "out"), Warn: func(message string) { warnings = append(warnings, message) }}
			for _, file := range must(sources.Find(t.Context(), setup{input: c.input, features: "a: int64"}.spec(dir), options)) {
				names = append(names, filepath.ToSlash(must(filepath.Rel(dir, file.Path))))
			}
			expect(t, "files", names, replace(c.want, "|", "\n"))
			expect(t, "warnings", warnings, c.warnings)
		})
	}
	for _, pattern := range []string{"nothing", "d/*.json", "nowhere/**", "d/["} {
		_, err := sources.Find(t.Context(), setup{input: `paths: "` + pattern + `"`, features: "a: int64"}.spec(dir), sources.FindOptions{})
		if !errors.Is(err, sources.ErrNoMatch) || !strings.Contains(err.Error(), pattern) {
			t.Errorf("%s gave the error %v", pattern, err)
		}
	}
}

func TestPathSegmentsAreFields(t *testing.T) {
	dir := files{
		"dt=2026-01-31/n=1/city=S%C3%A3o%20Paulo/a.jsonl":  `{"a": 1}` + "\n" + `{"a": 2, "n": 9}`,
		"dt=2026-02-01/n=__HIVE_DEFAULT_PARTITION__/b.csv": "a,city\n3,Rome\n",
		"dt=2026-02-02/city=100%/n=5.jsonl":                `{"a": 4}`,
	}.writeTo(t.TempDir())
	r := setup{features: "a: int64, dt: string, city: string, n: {dtype: int64, optional: true}"}.read(dir)
	expect(t, "records", r.lines, `
{"a":1,"dt":"2026-01-31","city":"São Paulo","n":1}
{"a":2,"dt":"2026-01-31","city":"São Paulo","n":9}
{"a":3,"dt":"2026-02-01","city":"Rome"}
{"a":4,"dt":"2026-02-02","city":"100%"}`)
}

func TestAFileARecord(t *testing.T) {
	dir := files{"cat/1.bin": "\x1f\x8b\xff", "dog/a b/2.txt": "", "dog/Thumbs.db": "x"}.writeTo(t.TempDir())
	r := setup{input: "format: files", features: "path: string, name: string, folder: string, content: bytes"}.read(dir)
	expect(t, "records", r.lines, `
{"path":"cat/1.bin","name":"1.bin","folder":"cat","content":{"b64":"H4v/"}}
{"path":"dog/a b/2.txt","name":"2.txt","folder":"a b","content":{"b64":""}}`)
}

func TestALineARecord(t *testing.T) {
	check(t, fileCase{file: "a.txt", features: "text: string"}, []fileCase{
		{name: "blank lines and spaces are kept", content: " a \n\nNA\n", want: `{"text":" a "}` + "\n" + `{"text":""}` + "\n" + `{"text":"NA"}`},
		{name: "the only feature has any name", features: "line: string", content: "a\n", want: `{"line":"a"}`},
		{name: "lines like JSON", content: "{\"a\":1}\n", want: `{"text":"{\"a\":1}"}`},
		{name: "CRs inside a line", content: "1%\r2%\r3%\ndone\n", want: `{"text":"1%\r2%\r3%"}` + "\n" + `{"text":"done"}`},
		{name: "joined files", content: mark + "a\n" + mark + "b\n", want: `{"text":"a"}` + "\n" + `{"text":"b"}`},
		{name: "stated", file: "a.csv", input: "format: text", content: "text\n", want: `{"text":"text"}`},
	})
}

func TestOneFileInTrainAndTest(t *testing.T) {
	dir := files{"a.csv": "x,y\n1,2\n", "copy.csv": "x,y\n1,2\n"}.writeTo(t.TempDir())
	must(0, os.Link(filepath.Join(dir, "a.csv"), filepath.Join(dir, "hard.csv")))
	for test, wantsRefusal := range map[string]bool{
		"hard.csv":                          true,
		"{paths: a.csv, fields: {x: x}}":    true,
		"{paths: a.csv, fields: {zz: y}}":   true,
		"{paths: a.csv, fields: {next: y}}": true,
		"{paths: a.csv, fields: {x: y}}":    false,
		"copy.csv":                          false,
	} {
		spec := setup{input: "splits: {train: a.csv, test: " + test + "}", features: "x: int64, next: {dtype: int64, value: x + 1}"}.spec(dir)
		_, err := sources.Find(t.Context(), spec, sources.FindOptions{})
		if (err != nil) != wantsRefusal || err != nil && !strings.Contains(err.Error(), "is in both the splits train and test") {
			t.Errorf("%s gave the error %v", test, err)
		}
	}
}
