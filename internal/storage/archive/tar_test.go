package archive

import (
	"archive/tar"
	"bytes"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"
)

// tarOf gives each header its name for content, if it can have any.
func tarOf(t testing.TB, headers ...tar.Header) []byte {
	var file bytes.Buffer
	w := tar.NewWriter(&file)
	for _, header := range headers {
		var content []byte
		if header.Typeflag == tar.TypeReg || header.Typeflag == tar.TypeCont {
			content = bytes.Repeat([]byte(header.Name), 300)
		}
		header.Size = int64(len(content))
		if err := w.WriteHeader(&header); err != nil {
			t.Fatal(err)
		}
		if _, err := w.Write(content); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

var (
	plainHeaders = []tar.Header{
		{Typeflag: tar.TypeReg, Name: "a", Format: tar.FormatUSTAR},
		{Typeflag: tar.TypeReg, Name: "b/é", Format: tar.FormatGNU, Mode: 0o100644},
		{Typeflag: tar.TypeReg, Name: "c", Format: tar.FormatPAX, ModTime: time.Unix(1, 5)},
		{Typeflag: tar.TypeReg, Name: strings.Repeat("d", 100)},
	}
	otherHeaders = []tar.Header{
		{Typeflag: tar.TypeReg, Name: strings.Repeat("e/", 60) + "e", Format: tar.FormatUSTAR},
		{Typeflag: tar.TypeReg, Name: strings.Repeat("f", 120), Format: tar.FormatGNU},
		{Typeflag: tar.TypeReg, Name: "gé", Format: tar.FormatPAX, ModTime: time.Unix(1, 5)},
		{Typeflag: tar.TypeCont, Name: "h"},
		{Typeflag: tar.TypeSymlink, Name: "i", Linkname: "a"},
	}
)

func TestEveryKindOfHeaderCanFollowEveryOther(t *testing.T) {
	all := append(append([]tar.Header{}, plainHeaders...), otherHeaders...)
	for i, first := range all {
		if _, _, length := plainEntry(tarOf(t, first)); (length > 0) != (i < len(plainHeaders)) {
			t.Errorf("%s has plain headers of %d bytes", first.Name, length)
		}
		for _, second := range all {
			if second.Name == first.Name {
				continue
			}
			file := tarOf(t, first, tar.Header{Typeflag: tar.TypeDir, Name: "z/"}, second, tar.Header{Typeflag: tar.TypeReg, Name: "last"})
			members, err := Read(Source{ReaderAt: bytes.NewReader(file), Size: int64(len(file))})
			if err != nil || len(members) != 3 {
				t.Fatalf("%s, %s: %d members, %v", first.Name, second.Name, len(members), err)
			}
			for _, member := range members {
				if r, err := member.Open(0); err == nil {
					if content, _ := io.ReadAll(r); string(content) != strings.Repeat(member.Name, 300) {
						t.Errorf("%s has other content after %s", member.Name, first.Name)
					}
				} else if member.Name != "h" && member.Name != "i" {
					t.Errorf("%s: %v", member.Name, err)
				}
			}
		}
	}
}

func TestATarThatIsCutAnywhereBeforeItsEndMarkIsRefused(t *testing.T) {
	file := tarOf(t, plainHeaders[0], plainHeaders[2], otherHeaders[2], plainHeaders[1])
	for size := 1; size < len(file)-tarBlockSize; size += 31 {
		if _, err := Read(Source{ReaderAt: bytes.NewReader(file[:size]), Size: int64(size)}); err == nil {
			t.Fatalf("%d of %d bytes were taken", size, len(file))
		}
	}
}

func FuzzPlainEntry(f *testing.F) {
	for _, header := range append(plainHeaders[:len(plainHeaders):len(plainHeaders)], otherHeaders...) {
		f.Add(tarOf(f, header)[:longestPlain])
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		// With true sums, changes get past the first check.
		data = bytes.Clone(data)
		for _, at := range []int{0, 2 * tarBlockSize} {
			if len(data) >= at+tarBlockSize {
				copy(data[at+148:], fmt.Sprintf("%06o\x00 ", (*tarBlock)(data[at:]).sum()))
			}
		}
		name, size, length := plainEntry(data)
		rest := bytes.NewReader(data)
		header, err := tar.NewReader(rest).Next()
		if length == 0 || err != nil { // package tar also refuses fields that are not read here
			return
		}
		if header.Name != name || header.Size != size || header.FileInfo().IsDir() || len(data)-rest.Len() != length {
			t.Errorf("got %q of %d bytes at %d, want %+v", name, size, length, header)
		}
	})
}
