package archive_test

import (
	"archive/zip"
	"bytes"
	"hash/crc32"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/recordmill/recordmill/internal/storage/archive"
)

// zipOf returns a zip file in which each member holds "x". The last one states the given CRC.
func zipOf(t *testing.T, lastCRC uint32, names ...string) []byte {
	var file bytes.Buffer
	w := zip.NewWriter(&file)
	for i, name := range names {
		header := &zip.FileHeader{Name: name, CRC32: soundCRC, CompressedSize64: 1, UncompressedSize64: 1}
		if i == len(names)-1 {
			header.CRC32 = lastCRC
		}
		member, err := w.CreateRaw(header)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := member.Write([]byte("x")); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

var soundCRC = crc32.ChecksumIEEE([]byte("x"))

// readTables returns the content of the members that a search for tables would find, or else the error.
func readTables(file []byte) (all string) {
	members, err := archive.Read(archive.Source{ReaderAt: bytes.NewReader(file), Size: int64(len(file))})
	if err != nil {
		return err.Error()
	}
	for _, member := range members {
		if strings.HasPrefix(member.Name, ".") || !strings.HasSuffix(member.Name, ".csv") {
			continue
		}
		r, err := member.Open(0)
		if err != nil {
			return err.Error()
		}
		content, err := io.ReadAll(r)
		if err != nil {
			return err.Error()
		}
		all += string(content)
	}
	return all
}

func TestDamagedZipFiles(t *testing.T) {
	sound := zipOf(t, soundCRC, "0.csv", "1.csv", "2.csv")
	listedAs := func(name string) []byte {
		file := slices.Clone(sound)
		copy(file[bytes.LastIndex(file, []byte("1.csv")):], name)
		return file
	}
	for name, c := range map[string]struct {
		file []byte
		want string
	}{
		"sound":             {sound, "xxx"},
		"a zeroed CRC":      {zipOf(t, 0, "0.csv", "1.csv"), "its checksum is wrong"},
		"another name":      {listedAs("7.csv"), `lists the member "1.csv" as "7.csv"`},
		"a hidden name":     {listedAs("..csv"), `lists the member "1.csv" as "..csv"`},
		"another extension": {listedAs("1.csw"), `lists the member "1.csv" as "1.csw"`},
		"a folder's name":   {listedAs("1.cs/"), `the folder "1.cs/" has content`},
		"joined":            {slices.Concat(sound, zipOf(t, soundCRC, "3.csv")), "were joined"},
		"joined, and alike": {slices.Concat(sound, zipOf(t, soundCRC, "3.csv", "4.csv", "5.csv")), "were joined"},
	} {
		if got := readTables(c.file); !strings.Contains(got, c.want) {
			t.Errorf("%s: got %q; want %q", name, got, c.want)
		}
	}
}
