package transforms_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/testkit/archivetest"
	"github.com/recordmill/recordmill/transforms"
)

type member = archivetest.Member

var archiveNames = []string{"a.zip", "stored.zip", "a.tar", "a.tar.gz"}

func (p *project) writeArchive(name string, members ...member) {
	p.write(name, string(archivetest.Make(name, members...)))
}

func (p *project) wantIDs(want []int64) {
	p.t.Helper()
	if got := p.ids("train"); !slices.Equal(got, want) {
		p.t.Fatalf("got the ids %v, want %v", got, want)
	}
}

func eachArchive(t *testing.T, spec string, test func(p *project, name string)) {
	for _, name := range archiveNames {
		t.Run(name, func(t *testing.T) { test(newProject(t, strings.ReplaceAll(spec, "ARCHIVE", name)), name) })
	}
}

func TestMembersFollowTheRulesOfAFolder(t *testing.T) {
	eachArchive(t, idSpec, func(p *project, name string) {
		p.writeArchive(name,
			member{Name: "z/id=500/only.csv", Content: "other\nx\n"},
			member{Name: "./b.jsonl", Content: idLines(10, 400)},
			member{Name: "c.tgz", Content: string(archivetest.Make("tgz", member{Name: "inner.jsonl", Content: idLines(400, 500)}))},
			member{Name: "../../a.jsonl", Content: idLines(0, 10)},
			member{Name: "__MACOSX/._b.jsonl", Content: "junk"},
			member{Name: "README.md", Content: "junk"},
			member{Name: "link.jsonl", Link: "b.jsonl"},
		)
		for _, options := range []transforms.Options{{}, {RangeSize: 300, Threads: 3, Force: true}, {Runner: runners[0], Force: true}} {
			p.build(options)
			p.wantIDs(idRange(0, 501))
		}
		p.warned(name + "/link.jsonl, which is a link or a device in an archive")
		if result := p.build(transforms.Options{}); result.Status != transforms.UpToDate {
			p.t.Fatalf("the second build is %v", result.Status)
		}
	})
}

func TestAGlobMayLeadIntoArchives(t *testing.T) {
	for _, glob := range []string{"data/a.zip/train/*.jsonl", "data/*.zip/train", "data/a.zip/**/1.jsonl", "data/a.zip/train/1.jsonl", "data/{a.zip,b}/train", "data/*.{zip,tar}/train"} {
		p := newProject(t, "name: ids\ninput: {paths: '"+glob+"'}\nfeatures: {id: int64}")
		p.writeArchive("a.zip", member{Name: "test/2.jsonl", Content: "bad"}, member{Name: "train/1.jsonl", Content: idLines(0, 2)})
		p.build(transforms.Options{})
		p.wantIDs(idRange(0, 2))
	}
}

func TestUnderFilesOnlyAPathOpensAnArchive(t *testing.T) {
	for path, want := range map[string]int64{"data": 1, "data/**": 1, "data/a.zip": 1, "data/a.zip/**": 2} {
		p := newProject(t, "name: all\ninput: {format: files, paths: '"+path+"'}\nfeatures: {content: bytes}")
		p.writeArchive("a.zip", member{Name: "1"}, member{Name: "d/2", Content: "x"})
		if got := p.build(transforms.Options{}).Records; got != want {
			t.Errorf("%s gives %d records, want %d", path, got, want)
		}
	}
}

func TestAFolderMayHaveAnArchivesName(t *testing.T) {
	p := sweepProject(t, false)
	p.write("x.zip/a.jsonl", idLines(0, 3))
	p.out = filepath.Join(p.dir, "out.tar", "1.0.0")
	p.build(transforms.Options{})
	p.wantIDs(idRange(0, 3))
}

func TestAnArchivesMarkerStandsBesideIt(t *testing.T) {
	p := newProject(t, "name: ids\ninput: {paths: data, ready_marker: _SUCCESS}\nfeatures: {id: int64}")
	p.writeArchive("export.zip/a.tar", member{Name: "a.jsonl", Content: idLines(0, 3)})
	p.write("export.zip/_SUCCESS", "")
	p.build(transforms.Options{})
	p.wantIDs(idRange(0, 3))
}

func TestARecordNamesOnlyFilesInItsArchive(t *testing.T) {
	eachArchive(t, "name: ids\ninput: {paths: data/ARCHIVE/a.csv}\nfeatures: {id: int64, file: {type: file}}", func(p *project, name string) {
		p.write("secret", "outside")
		members := []member{{Name: "f/2", Content: "two"}, {Name: "f/link", Link: "../../secret"}, {Name: "f/1", Content: "one"}}
		p.writeArchive(name, append(members, member{Name: "a.csv", Content: "id,file\n0,f/1\n1,f/2\n2,../secret\n3,f/link\n4,f/3\n5,f\n"})...)
		p.fails(transforms.Options{}, name+`/a.csv:4: feature "file": the path leads outside`)
		p.build(transforms.Options{MaxBadRecords: transforms.Allowance{Count: 4}})
		p.wantIDs(idRange(0, 2))
		if shard := p.files()["ids-train.tfrecord-00000-of-00001"]; !strings.Contains(shard, "one") || !strings.Contains(shard, "two") {
			p.t.Fatalf("the shard lacks the files: %q", shard)
		}
	})
}

func TestADamagedArchiveEndsTheBuild(t *testing.T) {
	lenient := transforms.Options{MaxBadRecords: transforms.Allowance{Count: -1}}
	members := []member{{Name: "a.jsonl", Content: idLines(0, 100)}, {Name: "b.jsonl", Content: idLines(100, 200)}}
	eachArchive(t, idSpec, func(p *project, name string) {
		whole := string(archivetest.Make(name, members...))
		for _, size := range []int{len(whole) / 2, min(2048, len(whole)-1)} {
			p.write(name, whole[:size])
			p.fails(lenient, "cut off")
		}
		if name != "a.tar" { // which has no checksum of its contents
			p.write(name, whole[:90]+"?"+whole[91:])
			p.fails(lenient, "damaged")
		}
		p.writeArchive(name, members[0], member{Name: "../a.jsonl"})
		p.fails(lenient, `the members "a.jsonl" and "../a.jsonl" have one name`)
	})
}

func TestABombMeetsTheLimitOnARecord(t *testing.T) {
	eachArchive(t, idSpec, func(p *project, name string) {
		p.writeArchive(name, member{Name: "a.jsonl", Content: idLines(0, 1) + strings.Repeat("1", 4<<20)})
		p.fails(transforms.Options{MaxRecordSize: 1 << 20}, name+"/a.jsonl:2: the record is larger than 1.0 MiB")
	})
}

func TestAWebDatasetIsCutBetweenRecords(t *testing.T) {
	var members []member
	for id := range 60 {
		members = append(members, member{Name: fmt.Sprint("d.1/", id, ".x.bin"), Content: "x"}, member{Name: fmt.Sprint("d.1/", id, ".CLS"), Content: fmt.Sprintln(id)})
	}
	members = append(members, member{Name: "bad.cls", Content: "1"}, member{Name: "bad.cls", Content: "2"})
	p := newProject(t, "name: ids\ninput: {paths: data, format: webdataset}\nfeatures: {id: {dtype: int64, from: cls}, x.bin: bytes}")
	p.writeArchive("a.tar", members...)
	p.fails(transforms.Options{RangeSize: 3000}, `a.tar: offset 122880: the key "bad": it has two files that end in .cls`)
	p.build(transforms.Options{RangeSize: 3000, MaxBadRecords: transforms.Allowance{Count: 1}})
	p.wantIDs(idRange(0, 60))
}

func TestArraysAreCutByRows(t *testing.T) {
	array := func(order string) string {
		header := "{'descr': '<i2', 'fortran_order': " + order + ", 'shape': (500, 1), }\n"
		file := append(binary.LittleEndian.AppendUint16([]byte("\x93NUMPY\x01\x00"), uint16(len(header))), header...)
		for id := range 500 {
			file = binary.LittleEndian.AppendUint16(file, uint16(id))
		}
		return string(file)
	}
	for _, order := range []string{"False", "True"} {
		for _, name := range []string{"a.npy", "a.npz", "stored.npz"} {
			p := newProject(t, "name: ids\ninput: {splits: {train: {paths: data, fields: {id: value}}}}\nfeatures: {id: {dtype: int64, shape: [1]}}")
			if p.write(name, array(order)); name != "a.npy" {
				p.writeArchive(name, member{Name: "value.npy", Content: array(order)}, member{Name: "unread.npy", Content: "junk"})
			}
			p.build(transforms.Options{RangeSize: 77})
			p.wantIDs(idRange(0, 500))
		}
		p := newProject(t, "name: ids\ninput: {paths: data}\nfeatures: {value: {dtype: int64, shape: [1]}}")
		p.write("a.npy", array(order)[:900])
		p.fails(transforms.Options{}, "the array is cut off")
	}
}

func TestACompressedArrayIsCheckedToItsEnd(t *testing.T) {
	header := "{'descr': '|u1', 'fortran_order': False, 'shape': (200000,), }\n"
	var file bytes.Buffer
	w, _ := gzip.NewWriterLevel(&file, gzip.NoCompression)
	p := newProject(t, "name: ids\ninput: {paths: data}\nfeatures: {value: uint8}")
	_, err := w.Write(slices.Concat(binary.LittleEndian.AppendUint16([]byte("\x93NUMPY\x01\x00"), uint16(len(header))), []byte(header), make([]byte, 200_000)))
	p.check(errors.Join(err, w.Close()))
	file.Bytes()[100_000] = 7
	p.write("a.npy.gz", file.String())
	p.fails(transforms.Options{}, "the gzip stream is damaged")
}

func TestAnAnnotationIsReadInItsEncoding(t *testing.T) {
	const car = "<annotation><object><name>\xc6\xfb\xb3\xb5</name></object></annotation>"
	p := newProject(t, "name: ids\ninput: {paths: data/Annotations, format: voc}\nfeatures: {path: string, objects: {sequence_rank: 1, features: {name: string}}}")
	p.write("JPEGImages/a.jpg", "")
	p.write("Annotations/a.xml", car)
	p.fails(transforms.Options{}, "set input.encoding")
	p.write("Annotations/a.xml", `<?xml version="1.0" encoding="GB2312"?>`+car)
	p.build(transforms.Options{})
	if got := fmt.Sprint(records[object](p)); got != "map[train:[map[objects:[map[name:汽车]] path:a.jpg]]]" {
		t.Error(got)
	}
}

func TestLabelsCountForUpToDate(t *testing.T) {
	p := newProject(t, "name: ids\ninput: {paths: data, format: yolo}\nfeatures: {objects: {sequence_rank: 1, features: {class: int8}}}")
	p.write("images/a.jpg", "")
	p.write("images/b.jpg", "")
	p.write("images/caf\xe9.jpg", "")
	p.write("labels/caf\xe9.txt", "")
	p.write("labels/a.txt", "\ufeff1 0.5 0.5 0.1 0.1\r\n\r\n")
	p.write("labels/c.txt", "")
	p.build(transforms.Options{})
	p.warned("1 file without a label file, taken to have no objects")
	p.warned("1 file left out for want of an image")
	p.write("labels/b.txt", "1 0.5 0.5\n")
	p.fails(transforms.Options{}, "b.jpg")
	p.fails(transforms.Options{Overwrite: true}, "labels/b.txt: line 1: want a class and the four numbers of a box, got 3 values")
}

// anyBadRecords shows that a refusal is more than a bad record.
var anyBadRecords = transforms.Allowance{Count: -1}

const webDatasetSpec = "name: ids\ninput: {paths: data, format: webdataset}\nfeatures: {id: {dtype: int64, from: cls}}"

func samples(count int) (members []member) {
	for id := range count {
		members = append(members, member{Name: fmt.Sprint(id, ".cls"), Content: fmt.Sprint(id)})
	}
	return members
}

func gzipped(p *project, content []byte) string {
	var file bytes.Buffer
	w := gzip.NewWriter(&file)
	_, err := w.Write(content)
	p.check(errors.Join(err, w.Close()))
	return file.String()
}

func TestOnlyZerosMayFollowATarsEnd(t *testing.T) {
	lines := []member{{Name: "a.jsonl", Content: idLines(0, 30)}, {Name: "b.jsonl", Content: idLines(30, 60)}}
	for spec, members := range map[string][]member{idSpec: lines, webDatasetSpec: samples(60)} {
		whole := archivetest.Make("a.tar", members...)
		zeroed := slices.Concat(make([]byte, 1024), whole[1024:])
		for _, name := range []string{"a.tar", "a.tar.gz"} {
			p := newProject(t, spec)
			write := func(content []byte) {
				if p.write(name, string(content)); name == "a.tar.gz" {
					p.write(name, gzipped(p, content))
				}
			}
			for _, rangeSize := range []int64{0, 1000} {
				options := transforms.Options{RangeSize: rangeSize, MaxBadRecords: anyBadRecords, Overwrite: true}
				write(zeroed)
				p.fails(options, name+": the tar file has an end mark at offset 0, but more data at offset 1024")
				write(slices.Concat(whole, make([]byte, 100_000), whole))
				p.fails(options, "several tar files joined, which are not read")
				write(slices.Concat(whole, make([]byte, 100_000)))
				p.build(options)
				p.wantIDs(idRange(0, 60))
			}
		}
	}
}

func TestAHardLinkInATarIsAFile(t *testing.T) {
	withLink := func(p *project, first member, link string) {
		var file bytes.Buffer
		w := tar.NewWriter(&file)
		p.check(w.WriteHeader(&tar.Header{Name: first.Name, Size: int64(len(first.Content))}))
		_, err := w.Write([]byte(first.Content))
		p.check(errors.Join(err, w.WriteHeader(&tar.Header{Name: link, Linkname: first.Name, Typeflag: tar.TypeLink}), w.Close()))
		p.write("a.tar.gz", gzipped(p, file.Bytes()))
	}
	p := newProject(t, idSpec)
	withLink(p, member{Name: "b.jsonl", Content: idLines(0, 2)}, "a.jsonl")
	p.build(transforms.Options{})
	p.wantIDs([]int64{0, 1, 0, 1})
	p = newProject(t, webDatasetSpec)
	withLink(p, member{Name: "a.cls", Content: "1"}, "b.cls")
	p.fails(transforms.Options{}, `the key "b": its .cls file is a hard link`)
}

func TestAZipMemberIsHeldToItsChecksumHoweverItIsRead(t *testing.T) {
	const header = "{'descr': '|u1', 'fortran_order': ORDER, 'shape': (100000, 2), }\n"
	array := func(order string) string {
		text := strings.Replace(header, "ORDER", order, 1)
		return "\x93NUMPY\x01\x00" + string([]byte{byte(len(text)), 0}) + text + strings.Repeat("7", 199_994) + "199999"
	}
	const arraySpec = "name: ids\ninput: {paths: data}\nfeatures: {value: {dtype: uint8, shape: [2]}}"
	const namingSpec = "name: ids\ninput: {paths: data/stored.zip/a.csv}\nfeatures: {file: {type: file}}"
	lines := member{Name: "a.jsonl", Content: idLines(100_000, 200_000)}
	innerTar := member{Name: "inner.tar", Content: string(archivetest.Make("tar", lines))}
	for name, c := range map[string]struct {
		spec, archive string
		members       []member
		options       transforms.Options
	}{
		"in pieces":     {idSpec, "stored.zip", []member{lines}, transforms.Options{RangeSize: 200_000}},
		"its start":     {idSpec, "stored.zip", []member{lines}, transforms.Options{Limit: 3}},
		"in an archive": {idSpec, "stored.zip", []member{innerTar}, transforms.Options{}},
		"named":         {namingSpec, "stored.zip", []member{lines, {Name: "a.csv", Content: "file\na.jsonl\n"}}, transforms.Options{}},
		"cut array":     {arraySpec, "stored.npz", []member{{Name: "value.npy", Content: array("False")}}, transforms.Options{RangeSize: 50_000}},
		"Fortran array": {arraySpec, "stored.npz", []member{{Name: "value.npy", Content: array("True")}}, transforms.Options{}},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, c.spec)
			whole := string(archivetest.Make(c.archive, c.members...))
			c.options.MaxBadRecords, c.options.Overwrite = anyBadRecords, true
			p.write(c.archive, whole)
			p.build(c.options)
			p.write(c.archive, strings.Replace(whole, "199999", "199990", 1))
			p.fails(c.options, "the member is damaged: its checksum is wrong")
		})
	}
}

func TestZipNamesFollowTheFormatsRule(t *testing.T) {
	unicodePath := func(plain, name string) []byte {
		field := []byte{0x75, 0x70, byte(5 + len(name)), 0, 1}
		return append(binary.LittleEndian.AppendUint32(field, crc32.ChecksumIEEE([]byte(plain))), name...)
	}
	for _, c := range []struct {
		header         zip.FileHeader
		encoding, want string
		warns          bool
	}{
		{header: zip.FileHeader{Name: "café"}, encoding: "latin2", want: "café"},
		{header: zip.FileHeader{Name: "caf\x82", NonUTF8: true}, want: "café"},
		{header: zip.FileHeader{Name: "caf\x82", NonUTF8: true}, encoding: "utf-16le", want: "café"},
		{header: zip.FileHeader{Name: "plain"}, encoding: "utf-16le", want: "plain"},
		{header: zip.FileHeader{Name: "\x95\x5c", NonUTF8: true}, encoding: "shift_jis", want: "表"},
		{header: zip.FileHeader{Name: "café", NonUTF8: true}, want: "caf├⌐", warns: true},
		{header: zip.FileHeader{Name: "café", NonUTF8: true}, encoding: "utf-8", want: "café"},
		{header: zip.FileHeader{Name: "?", Extra: unicodePath("?", "ř")}, want: "ř"},
		{header: zip.FileHeader{Name: "renamed", Extra: unicodePath("?", "ř")}, want: "renamed"},
		{header: zip.FileHeader{Name: "caf\x82", NonUTF8: true}, encoding: "utf-8"},
	} {
		input := "format: files, paths: 'data/a.zip/**'"
		if c.encoding != "" {
			input += ", encoding: " + c.encoding
		}
		p := newProject(t, "name: ids\ninput: {"+input+"}\nfeatures: {name: string, content: string}")
		var file bytes.Buffer
		w := zip.NewWriter(&file)
		content, err := w.CreateHeader(&c.header)
		p.check(err)
		_, err = content.Write([]byte("x"))
		p.check(errors.Join(err, w.Close()))
		p.write("a.zip", file.String())
		if c.want == "" {
			p.fails(transforms.Options{}, "is not in utf-8, as input.encoding says")
			continue
		}
		p.build(transforms.Options{})
		if got := records[object](p)["train"][0]["name"]; got != c.want {
			t.Errorf("%q in %q gives %q, want %q", c.header.Name, c.encoding, got, c.want)
		}
		if warns := strings.Contains(strings.Join(p.warnings, "\n"), "input.encoding: utf-8"); warns != c.warns {
			t.Errorf("%q in %q gives the warnings %q", c.header.Name, c.encoding, p.warnings)
		}
	}
}

func TestAWebDatasetsKeyComesOnce(t *testing.T) {
	p := newProject(t, webDatasetSpec)
	p.writeArchive("a.tar", append(samples(100), member{Name: "3.txt", Content: "late"})...)
	for _, rangeSize := range []int64{0, 2000} {
		options := transforms.Options{RangeSize: rangeSize, MaxBadRecords: anyBadRecords}
		p.fails(options, `a.tar: offset 102400: the key "3" comes twice`)
	}
}

func TestAnArchiveThatChangesWhileItIsReadFailsTheBuild(t *testing.T) {
	p := newProject(t, idSpec)
	p.write("a.tar", string(archivetest.Make("a.tar", archivetest.Sorted(map[string]string{"a.jsonl": idLines(0, 9)})...)))
	path := filepath.Join(p.dir, "data", "a.tar")
	ctx := storage.WithInterceptor(p.ctx, func(op, written string) error {
		if op == "create" && strings.Contains(written, "parts") {
			return os.Chtimes(path, time.Time{}, time.Unix(1, 0))
		}
		return nil
	})
	if _, err := p.try(ctx, transforms.Options{}); !errors.Is(err, storage.ErrChanged) || len(p.files()) > 0 {
		t.Errorf("got %v", err)
	}
}
