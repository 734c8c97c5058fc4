package archive

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"path"
	"reflect"
	"strings"

	"github.com/recordmill/recordmill/internal/support/display"
)

// This file has the checks that archive/zip does not make.

var errJoined = errors.New("the file is several zip files that were joined, and only one could be read; give them one by one")

// checkNotJoined looks for the start of a zip file at the place from which the last end record counts its offsets.
func checkNotJoined(source Source) error {
	const usualTail, longestTail = 1 << 10, 65 << 10
	for _, size := range []int64{usualTail, longestTail} {
		tail := make([]byte, min(size, source.Size))
		tailAt := source.Size - int64(len(tail))
		if _, err := source.ReadAt(tail, tailAt); err != nil && err != io.EOF {
			return err
		}
		start, found := statedStart(tail, tailAt)
		if !found {
			continue
		}
		if start <= 0 || start >= source.Size {
			return nil
		}
		head := make([]byte, 4)
		if _, err := source.ReadAt(head, start); err != nil && err != io.EOF {
			return err
		}
		if IsZip(head) {
			return errJoined
		}
		return nil
	}
	return nil
}

// statedStart returns how much further into the file the last end record lies than it says.
//
//	zip64's end record (56)
//	zip64's locator: "PK\6\7" | disk (4) | offset of zip64's end record (8) | disks (4)
//	end record:      "PK\5\6" | disks and counts (8) | directory's size (4) | its offset (4) | comment's size (2)
func statedStart(tail []byte, tailAt int64) (start int64, found bool) {
	const endSize, locatorSize, end64Size = 22, 20, 56
	end := bytes.LastIndex(tail[:max(len(tail)-endSize+4, 0)], []byte("PK\x05\x06"))
	if end < 0 {
		return 0, false
	}
	if locator := end - locatorSize; locator >= 0 && bytes.HasPrefix(tail[locator:], []byte("PK\x06\x07")) {
		return tailAt + int64(locator) - end64Size - int64(binary.LittleEndian.Uint64(tail[locator+8:])), true
	}
	size := int64(binary.LittleEndian.Uint32(tail[end+12:]))
	offset := int64(binary.LittleEndian.Uint32(tail[end+16:]))
	return tailAt + int64(end) - size - offset, true
}

// headerOffsetField is where archive/zip keeps the place of a member's own header, which it does not export.
var headerOffsetField, _ = reflect.TypeFor[zip.File]().FieldByName("headerOffset")

// checkName compares a member's name in the archive's list with that in its own header. No CRC covers either.
func checkName(archive io.ReaderAt, file *zip.File) error {
	const nameAt = 30
	header := reflect.ValueOf(file).Elem().FieldByIndex(headerOffsetField.Index).Int()
	own := make([]byte, len(file.Name))
	if _, err := archive.ReadAt(own, header+nameAt); err != nil && err != io.EOF {
		return err
	}
	if string(own) != file.Name {
		return fmt.Errorf("the zip file is damaged: it lists the member %s as %s", display.Quote(own), display.Quote(file.Name))
	}
	return nil
}

// checkOddNames checks the names that damage may have changed so that nothing would open their members:
// those unlike all others. To check every name would be to read all over the archive.
func checkOddNames(archive io.ReaderAt, files []*zip.File) error {
	const mostChecked = 16
	counts := map[nameKind]int{}
	for _, file := range files {
		counts[kindOf(file.Name)]++
	}
	checked := 0
	for _, file := range files {
		if file.UncompressedSize64 == 0 || counts[kindOf(file.Name)] > 1 {
			continue
		}
		if err := checkName(archive, file); err != nil {
			return err
		}
		if checked++; checked == mostChecked {
			break
		}
	}
	return nil
}

// A nameKind is what mostly decides whether a search finds a name.
type nameKind struct {
	folder, extension string
	isHidden          bool
}

func kindOf(name string) nameKind {
	folder, base := path.Split(name)
	return nameKind{folder, path.Ext(base), strings.HasPrefix(base, ".")}
}
