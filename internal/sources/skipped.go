package sources

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/container"
	"github.com/recordmill/recordmill/internal/storage/filenames"
	"github.com/recordmill/recordmill/internal/support/display"
)

var toolFolders = []string{"_temporary", "_delta_log", "_spark_metadata", "__MACOSX", "__pycache__"}

func isHidden(name string) bool {
	return strings.HasPrefix(name, ".") || slices.Contains(toolFolders, name)
}

// isMarker knows the files that tools leave beside data. A name such as _DSC0001.JPG is data.
func isMarker(name, readyMarker string) bool {
	return name == readyMarker || strings.HasPrefix(name, "_") && path.Ext(name) == "" ||
		strings.HasSuffix(name, "_$folder$") || strings.HasPrefix(name, "~$") || name == "Thumbs.db" || name == "desktop.ini"
}

// unfinishedExtensions are what tools give a file while they copy or download it.
var unfinishedExtensions = strings.Fields("._copying_ .part .partial .filepart .tmp .temp .gstmp .download .crdownload .opdownload .incomplete .inprogress .aria2 .!qb .!ut")

// awsUnfinishedName matches the eight hex digits that the AWS tools put after an extension. Without a letter they may be a date.
var awsUnfinishedName = regexp.MustCompile(`\.[a-z][a-z0-9]+\.[0-9a-fA-F]{8}$`)

func isUnfinished(name string) bool {
	extension := path.Ext(name)
	return slices.Contains(unfinishedExtensions, strings.ToLower(extension)) ||
		len(extension) == 9 && awsUnfinishedName.MatchString(name) && strings.ContainsFunc(extension, unicode.IsLetter)
}

func isNote(name string) bool {
	extension := strings.ToLower(path.Ext(name))
	stem := strings.TrimSuffix(strings.ToLower(name), ".txt")
	return extension == ".md" || extension == ".yaml" || extension == ".yml" || stem == "readme" || stem == "license"
}

func isShard(name string) bool { return container.OfShard(name) != nil }

// withoutUnreadable leaves out what is still being written, and what could keep a build waiting for ever.
func (s *search) withoutUnreadable(files []File) []File {
	// aria2 writes a file under its final name, and keeps another beside it until it is done.
	downloading := map[string]bool{}
	for _, file := range files {
		if target, ok := strings.CutSuffix(file.Path, ".aria2"); ok {
			downloading[target] = true
		}
	}
	return slices.DeleteFunc(files, func(file File) bool {
		reason := "which looks like a file that is still being written; to read it, name it"
		if file.IsPipe {
			// A broken link stays, so that reading it is an error and not a gap.
			info, err := storage.Stat(s.ctx, file.Path)
			if err != nil {
				return false
			}
			reason = "which is a pipe, a socket or a device; to read it, name it"
			if storage.ArchiveVersion(info.Version) != "" {
				reason = "which is a link or a device in an archive, and cannot be read"
			}
		} else if !isUnfinished(storage.Base(file.Path)) && !downloading[file.Path] {
			return false
		}
		s.options.Warn("skipped " + display.Escape(file.Path) + ", " + reason)
		return true
	})
}

// withoutCompanions leaves out what stands beside data: notes, specs, and a dataset's metadata.
func (s *search) withoutCompanions(files []File) []File {
	datasets := map[string]bool{}
	for _, file := range files {
		if isShard(storage.Base(file.Path)) {
			datasets[storage.Dir(file.Path)] = true
		}
	}
	files = withoutArrowCompanions(files)
	takesAnything := s.input.Format == formatFiles || s.input.Format == formatText || pairings[s.input.Format] != nil
	// In a folder of samples, license.txt may be the caption of license.jpg.
	sharing := map[string]int{}
	for i := 0; s.input.Format == formatWebDataset && i < len(files); i++ {
		sharing[longKey(files[i].Path)]++
	}
	return slices.DeleteFunc(files, func(file File) bool {
		name := storage.Base(file.Path)
		if len(datasets) > 0 && datasets[storage.Dir(file.Path)] && (filenames.IsMetadata(name) || file.isCompanion) {
			return true
		}
		if !takesAnything && isNote(name) && sharing[longKey(file.Path)] < 2 {
			s.options.Warn("skipped " + display.Escape(file.Path) + ", which does not look like data; to read it, name it")
			return true
		}
		return false
	})
}
