// Package archivetest makes archives for tests.
package archivetest

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strings"
)

// A Member is a file or, if it has a Link, a symbolic link.
type Member struct{ Name, Content, Link string }

// Sorted returns contents by name as members.
func Sorted(contents map[string]string) (members []Member) {
	for _, name := range slices.Sorted(maps.Keys(contents)) {
		members = append(members, Member{Name: name, Content: contents[name]})
	}
	return members
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

// Make returns an archive of the kind that its name says. A zip file is compressed unless the name has "stored".
func Make(name string, members ...Member) []byte {
	var file bytes.Buffer
	switch {
	case strings.HasSuffix(name, ".zip"), strings.HasSuffix(name, ".npz"):
		writeZip(&file, !strings.Contains(name, "stored"), members)
	case strings.HasSuffix(name, "gz"):
		w := gzip.NewWriter(&file)
		writeTar(w, members)
		must(w.Close())
	default:
		writeTar(&file, members)
	}
	return file.Bytes()
}

func writeZip(file io.Writer, isCompressed bool, members []Member) {
	w := zip.NewWriter(file)
	for _, m := range members {
		header := &zip.FileHeader{Name: m.Name}
		if isCompressed {
			header.Method = zip.Deflate
		}
		if m.Link != "" {
			header.SetMode(fs.ModeSymlink)
		}
		content, err := w.CreateHeader(header)
		must(err)
		_, err = io.WriteString(content, m.Content+m.Link)
		must(err)
	}
	must(w.Close())
}

func writeTar(file io.Writer, members []Member) {
	w := tar.NewWriter(file)
	for _, m := range members {
		header := &tar.Header{Name: m.Name, Size: int64(len(m.Content)), Linkname: m.Link}
		if m.Link != "" {
			header.Typeflag = tar.TypeSymlink
		}
		must(w.WriteHeader(header))
		_, err := io.WriteString(w, m.Content)
		must(err)
	}
	must(w.Close())
}
