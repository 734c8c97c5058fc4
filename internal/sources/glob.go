package sources

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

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
