package sources

import (
	"cmp"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/recordmill/recordmill/internal/rules/imagehead"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sources/kafka"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/archive"
	"github.com/recordmill/recordmill/internal/storage/provenance"
)

// StandardInput is the path that stands for standard input.
const StandardInput = "-"

// A File is one version of an input.
type File struct {
	Path string
	// RootLength is that of the folder in Path below which the file was searched for.
	RootLength int `json:",omitempty"`
	// Source names the one of input.sources that reads it, if the spec has those.
	Source string `json:",omitempty"`
	Split  string
	// Ordinal is the file's place in its split.
	Ordinal int
	Size    int64
	Version string
	// Stamp keeps a resumed build from reusing the work on a file that has been replaced.
	Stamp  storage.Stamp  `json:",omitempty"`
	IsPipe bool           `json:",omitempty"`
	Access archive.Access `json:",omitempty"`
	// Partner is the next file of a record that has several, such as an image's labels.
	Partner *File `json:",omitempty"`
	// SuffixLength is set for a WebDataset's file in a folder, and is that of what follows the key in its name.
	SuffixLength int       `json:",omitempty"`
	Table        TableFile `json:",omitzero"`
	// Partition is set if the file stands for some offsets of a topic.
	Partition *kafka.Partition `json:",omitempty"`
	// Above holds the key=value folders that lie above the file, and that Path does not show.
	Above string `json:",omitempty"`
	// IsInDataset says that the file is a shard, and that its dataset's metadata stands beside it.
	IsInDataset bool `json:",omitempty"`
	// ID is set in a build that notes each record's input.
	ID provenance.ID `json:",omitempty"`
	// RawPath is Path where that is not UTF-8, which JSON would change.
	RawPath []byte `json:",omitempty"`
	// digest is as in storage.Info, and for a member that of its archive.
	digest string
	// ownSplit is the split of a shard whose dataset was found as a whole.
	ownSplit string
	// isCompanion says that the file is one of those that TFDS writes beside shards.
	isCompanion bool
	// isNamed says that a path named this very file.
	isNamed bool
}

// IsMember reports whether the file lies in an archive.
func (f File) IsMember() bool { return storage.ArchiveVersion(f.Version) != "" }

// BelowRoot returns the part of the path below the folder that was searched.
func (f File) BelowRoot() string { return f.Path[f.RootLength:] }

// Absolute returns the file under paths that do not depend on the working folder.
func (f File) Absolute() (_ File, err error) {
	below := len(f.BelowRoot())
	f.Path, err = storage.Abs(f.Path)
	f.RootLength = len(f.Path) - below
	if f.Table.Dir != "" && err == nil {
		f.Table.Dir, err = storage.Abs(f.Table.Dir)
	}
	if f.Partner != nil && err == nil {
		f.Partner = new(*f.Partner)
		*f.Partner, err = f.Partner.Absolute()
	}
	return f, err
}

// withRawPaths prepares a file for JSON, and withoutRawPaths undoes that.
func (f File) withRawPaths() File {
	if !utf8.ValidString(f.Path) {
		f.RawPath = []byte(f.Path)
	}
	if f.Partner != nil {
		f.Partner = new(f.Partner.withRawPaths())
	}
	return f
}

func (f File) withoutRawPaths() File {
	f.Path, f.RawPath = cmp.Or(string(f.RawPath), f.Path), nil
	if f.Partner != nil {
		f.Partner = new(f.Partner.withoutRawPaths())
	}
	return f
}

// PartnerMark stands between the versions or hashes of a record's files.
const PartnerMark = "+"

// WholeVersion also changes when the file's partner does.
func (f File) WholeVersion() string {
	if f.Partner == nil {
		return f.Version
	}
	return f.Version + PartnerMark + f.Partner.WholeVersion()
}

// WholeStamp also changes when the file's partner does.
func (f File) WholeStamp() storage.Stamp {
	if f.Partner == nil || f.Stamp == 0 {
		return f.Stamp
	}
	return f.Stamp.With(f.Partner.WholeStamp())
}

// Digest returns a bucket's hash of the file and its partner, or "". Only the launcher has it.
func (f File) Digest() string {
	if f.Partner == nil || f.digest == "" {
		return f.digest
	}
	return f.digest + PartnerMark + f.Partner.Digest()
}

// Weight returns the size of the file with its partners.
func (f File) Weight() int64 {
	if f.Partner == nil {
		return f.Size
	}
	return f.Size + f.Partner.Weight()
}

// Medium returns the first image among the file and its partners, or else the largest of them, alone.
func (f File) Medium() File {
	medium := f
	for next := f.Partner; next != nil && !imagehead.HasName(medium.Path); next = next.Partner {
		if next.Size > medium.Size || imagehead.HasName(next.Path) {
			medium = *next
		}
	}
	medium.Partner = nil
	return medium
}

// FollowsInArchive reports whether both files are members of one that must be read in order.
func (f File) FollowsInArchive(before File) bool {
	return f.Access == archive.InOrder && before.Access == archive.InOrder && storage.ArchiveVersion(f.Version) == storage.ArchiveVersion(before.Version)
}

// Name returns what messages call the file.
func (f File) Name() string {
	if f.Path == StandardInput {
		return "<stdin>"
	} else if f.Partition != nil {
		return fmt.Sprintf("topic %s, partition %d", f.Partition.Topic, f.Partition.Number)
	}
	return storage.AsGiven(f.Path)
}

// hiveNull is how Hive and Spark spell a null in a folder's name.
const hiveNull = "__HIVE_DEFAULT_PARTITION__"

// Fields returns the key=value segments of the file's folder, and the name of any source. A null value is "".
func (f File) Fields() map[string]string {
	if f.Above == "" && f.Source == "" && f.Table.Partition == "" && !strings.Contains(f.Path, "=") {
		return nil
	}
	fields := map[string]string{}
	for segment := range strings.SplitSeq(f.Above+filepath.ToSlash(storage.Dir(f.Path))+"/"+f.Table.Partition, "/") {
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
	if f.Source != "" {
		fields[schema.SourceField] = f.Source
	}
	return fields
}

// fieldFolders returns the key=value folders of a path, each with a slash after it.
func fieldFolders(dir string) (folders string) {
	for segment := range strings.SplitSeq(filepath.ToSlash(dir), "/") {
		if strings.Contains(segment, "=") {
			folders += segment + "/"
		}
	}
	return folders
}

func newFile(info storage.Info, root string) File {
	file := File{Path: info.Path, Size: info.Size, Version: info.Version, Stamp: info.Stamp, digest: info.Digest, IsPipe: info.IsPipe, Access: info.Access}
	if relative, ok := storage.Below(root, info.Path); ok {
		file.RootLength = len(info.Path) - len(relative)
	}
	if file.IsPipe {
		file.Size, file.Version = 0, ""
	}
	return file
}
