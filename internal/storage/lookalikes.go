package storage

import (
	"strconv"
	"strings"
	"time"
)

// earliestRealTime is later than those that archives and stores of packages give to all their files, such as 1970 and 1980.
var earliestRealTime = time.Date(1990, 1, 1, 0, 0, 0, 0, time.UTC)

// Lookalikes finds the local files whose size and time do not tell them from others, as with labels that came out of one archive.
// The zero value is ready.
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
		if hasMadeUpTime(outerVersion) {
			l.isShared[outerVersion] = true
		}
	} else if member, isInside := strings.CutPrefix(path, first); !isInside || member != "" && member[0] != '/' {
		l.isShared[outerVersion] = true
	}
}

// Has reports whether several of the files have a version, or its time is one that any file may have.
func (l *Lookalikes) Has(version string) bool {
	outerVersion, _, _ := strings.Cut(version, memberMark)
	return l.isShared[outerVersion]
}

func hasMadeUpTime(localVersion string) bool {
	digits, _, _ := strings.Cut(localVersion, "-")
	nanoseconds, err := strconv.ParseInt(digits, 10, 64)
	return err != nil || nanoseconds < earliestRealTime.UnixNano()
}

// Stamp returns the inode and time of change of a local file, or of a member's archive, or "" where they are not known.
// No program can keep them while it puts other content under a name.
func Stamp(path, version string) string {
	if IsBucket(path) {
		return ""
	}
	return localStamp(Outermost(path, version))
}
