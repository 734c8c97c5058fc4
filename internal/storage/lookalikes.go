package storage

import "strings"

// Lookalikes finds the versions that several local files have, as files of one size do that came out of one archive.
// Such files can exchange names unseen. The zero value is ready.
type Lookalikes struct {
	firstPaths map[string]string
	isShared   map[string]bool
}

// Add takes a file or, for a member, its archive.
func (l *Lookalikes) Add(path, version string) {
	if version == "" || IsBucket(path) {
		return
	}
	if l.firstPaths == nil {
		l.firstPaths, l.isShared = map[string]string{}, map[string]bool{}
	}
	outerVersion, _, _ := strings.Cut(version, memberMark)
	first, isKnown := l.firstPaths[outerVersion]
	if !isKnown {
		l.firstPaths[outerVersion] = Outermost(path, version)
	} else if member, isInside := strings.CutPrefix(path, first); !isInside || member != "" && member[0] != '/' {
		l.isShared[outerVersion] = true
	}
}

// Has reports whether several of the files have a version.
func (l *Lookalikes) Has(version string) bool {
	outerVersion, _, _ := strings.Cut(version, memberMark)
	return l.isShared[outerVersion]
}

// FileID returns what a local file, or a member's archive, keeps when it is renamed and loses when it is copied.
// It is "" where that is not known. Since inodes are used again, it has the time of creation too.
func FileID(path, version string) string {
	if IsBucket(path) {
		return ""
	}
	return localID(Outermost(path, version))
}
