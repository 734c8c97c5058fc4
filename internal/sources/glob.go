package sources

import (
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/recordmill/recordmill/internal/container"
	"github.com/recordmill/recordmill/internal/storage"
)

// splitGlob returns the folder before a pattern's first wildcard, and the segments from there on.
// Base is never read as a pattern.
func splitGlob(base, pattern string) (root string, glob []string) {
	pattern = filepath.ToSlash(pattern)
	wild := strings.IndexAny(pattern, "*?[{")
	if wild < 0 {
		return storage.Join(storage.Resolve(base, pattern)), nil
	}
	cut := strings.LastIndexByte(pattern[:wild], '/') + 1
	return storage.Join(storage.Resolve(base, pattern[:cut])), strings.Split(strings.TrimSuffix(pattern[cut:], "/"), "/")
}

// fixedPrefix returns what the name of everything that a glob matches begins with.
func fixedPrefix(glob []string) string {
	if len(glob) == 0 {
		return ""
	}
	return glob[0][:strings.IndexAny(glob[0]+"*", `*?[{\`)]
}

var bracketEscaper = strings.NewReplacer("[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`)

// matchGlob reports whether a path matches, as all inside a matching folder does,
// and whether something below it could. A wildcard does not match what is hidden.
func matchGlob(glob, segments []string) (matched, mayMatchBelow bool) {
	switch {
	case len(glob) == 0:
		return !slices.ContainsFunc(segments, isHidden), false
	case len(segments) == 0:
		return false, true
	case glob[0] == "**":
		matched, mayMatchBelow = matchGlob(glob[1:], segments)
		if !matched && !isHidden(segments[0]) {
			matched, _ = matchGlob(glob, segments[1:])
			mayMatchBelow = true
		}
		return matched, mayMatchBelow
	}
	// Brackets in a name match themselves too.
	fits := doublestar.MatchUnvalidated(glob[0], segments[0]) ||
		strings.ContainsAny(glob[0], "[{") && doublestar.MatchUnvalidated(bracketEscaper.Replace(glob[0]), segments[0])
	if !fits || isHidden(segments[0]) && glob[0][0] != segments[0][0] {
		return false, false
	}
	return matchGlob(glob[1:], segments[1:])
}

// These tell data from what else a folder holds, by name alone.

var toolFolders = []string{"_temporary", "_delta_log", "_spark_metadata", "__MACOSX", "__pycache__"}

func isHidden(name string) bool {
	return strings.HasPrefix(name, ".") || slices.Contains(toolFolders, name)
}

// isMarker knows the files that tools leave beside data. A name such as _DSC0001.JPG is data.
func isMarker(name, readyMarker string) bool {
	return name == readyMarker || strings.HasPrefix(name, "_") && path.Ext(name) == "" ||
		strings.HasSuffix(name, "_$folder$") || strings.HasPrefix(name, "~$") || name == "Thumbs.db" || name == "desktop.ini"
}

// unfinishedName matches what tools call a file while they copy or download it.
var unfinishedName = regexp.MustCompile(`(?i)(\._COPYING_|\.(part|partial|filepart|tmp|temp|gstmp|download|crdownload|opdownload|incomplete|inprogress|aria2|!qb|!ut))$`)

// awsUnfinishedName matches the eight hex digits that the AWS tools put after an extension. Without a letter they may be a date.
var awsUnfinishedName = regexp.MustCompile(`\.[a-z][a-z0-9]+\.[0-9a-fA-F]{8}$`)

func isUnfinished(name string) bool {
	return unfinishedName.MatchString(path.Ext(name)) || len(path.Ext(name)) == 9 && awsUnfinishedName.MatchString(name) && strings.ContainsFunc(path.Ext(name), unicode.IsLetter)
}

func isNote(name string) bool {
	extension := strings.ToLower(path.Ext(name))
	stem := strings.TrimSuffix(strings.ToLower(name), ".txt")
	return extension == ".md" || extension == ".yaml" || extension == ".yml" || stem == "readme" || stem == "license"
}

func isShard(name string) bool { return shardFormat(name) != "" }

// shardFormat returns the container that a shard's name shows, or "".
func shardFormat(name string) string {
	for _, container := range container.Names() {
		if strings.Contains(name, "."+container+"-") {
			return container
		}
	}
	return ""
}
