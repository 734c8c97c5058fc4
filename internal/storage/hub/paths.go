package hub

import (
	"net/url"
	"regexp"
	"strings"
)

// Prefix begins the path of every file of a dataset.
const Prefix = "hf://datasets/"

// A Path is hf://datasets/OWNER/NAME[@REVISION][~COMMIT][/FILE]. A build adds the commit, since Git takes no ~ in a revision.
type Path struct{ Repository, Revision, Commit, File string }

var pathPattern = regexp.MustCompile(`^` + Prefix + `(\w[\w.-]*/\w[\w.-]*)(?:@(refs/convert/[\w.-]+|refs/pr/\d+|[^/~]+))?(?:~([0-9a-f]{40}))?(?:/(?s:(.*)))?$`)

// Parse reports whether a path is one.
func Parse(path string) (Path, bool) {
	if !strings.HasPrefix(path, Prefix) {
		return Path{}, false
	}
	parts := pathPattern.FindStringSubmatch(path)
	if parts == nil {
		return Path{}, false
	}
	revision, err := url.PathUnescape(parts[2])
	return Path{Repository: parts[1], Revision: revision, Commit: parts[3], File: strings.TrimSuffix(parts[4], "/")}, err == nil
}

// String escapes the revision, so that the repository's root is always as deep.
func (p Path) String() string {
	path := Prefix + p.Repository
	if p.Revision != "" {
		path += "@" + url.PathEscape(p.Revision)
	}
	if p.Commit != "" {
		path += "~" + p.Commit
	}
	return strings.TrimSuffix(path+"/"+p.File, "/")
}
