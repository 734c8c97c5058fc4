package sources

import (
	"net/url"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/recordmill/recordmill/internal/storage"
)

// StandardInput is the path that stands for standard input.
const StandardInput = "-"

// A File is one version of an input.
type File struct {
	Path string
	// RootLength is that of the folder in Path below which the file was searched for.
	RootLength int `json:",omitempty"`
	Split      string
	// Ordinal is the file's place in its split.
	Ordinal int
	Size    int64
	Version string
	IsPipe  bool `json:",omitempty"`
}

// Name returns what messages call the file.
func (f File) Name() string {
	if f.Path == StandardInput {
		return "<stdin>"
	}
	return f.Path
}

// hiveNull is how Hive and Spark spell a null in a folder's name.
const hiveNull = "__HIVE_DEFAULT_PARTITION__"

// Fields returns the key=value segments of the file's folder. A null value is "".
func (f File) Fields() map[string]string {
	if !strings.Contains(f.Path, "=") {
		return nil
	}
	fields := map[string]string{}
	for segment := range strings.SplitSeq(filepath.ToSlash(storage.Dir(f.Path)), "/") {
		if key, value, ok := strings.Cut(segment, "="); ok && key != "" {
			if unescaped, err := url.PathUnescape(value); err == nil && utf8.ValidString(unescaped) {
				value = unescaped
			}
			fields[key] = value
			if value == hiveNull {
				fields[key] = ""
			}
		}
	}
	return fields
}

func newFile(info storage.Info, root string) File {
	file := File{Path: info.Path, Size: info.Size, Version: info.Version, IsPipe: info.IsPipe}
	if relative, ok := storage.Below(root, info.Path); ok {
		file.RootLength = len(info.Path) - len(relative)
	}
	if file.IsPipe {
		file.Size, file.Version = 0, ""
	}
	return file
}
