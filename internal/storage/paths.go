package storage

import (
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/recordmill/recordmill/internal/support/display"
)

var schemePattern = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9+.-]+://`)

// IsBucket reports whether a path is a URL rather than a local path.
func IsBucket(p string) bool { return strings.Contains(p, "://") && schemePattern.MatchString(p) }

// CheckScheme refuses a URL that names no bucket of a known cloud.
func CheckScheme(p string) error {
	if !IsBucket(p) {
		return nil
	}
	root, _ := SplitURL(p)
	if scheme, name, _ := strings.Cut(root, "://"); scheme != "gs" && scheme != "s3" {
		return fmt.Errorf("%s: unknown scheme %s://; use gs://, s3:// or a local path", display.Escape(p), scheme)
	} else if name == "" {
		return fmt.Errorf("%s: the bucket's name is missing", display.Escape(p))
	}
	return nil
}

// SplitURL returns a bucket's root, such as "s3://name", and the key in it.
// It takes the key as it stands: "#", "%" and "?" are ordinary characters.
func SplitURL(url string) (root, key string) {
	scheme, rest, _ := strings.Cut(url, "://")
	name, key, _ := strings.Cut(rest, "/")
	return scheme + "://" + name, key
}

// Join puts names below a folder.
func Join(dir string, names ...string) string {
	if !IsBucket(dir) {
		return filepath.Join(append([]string{dir}, names...)...)
	}
	root, key := SplitURL(dir)
	return strings.TrimSuffix(root+path.Join(append([]string{"/", key}, names...)...), "/")
}

// Resolve returns p, taken from base if it is relative.
func Resolve(base, p string) string {
	if IsBucket(p) || filepath.IsAbs(p) {
		return p
	}
	return Join(base, p)
}

// Abs returns a path that does not depend on the working folder.
func Abs(p string) (string, error) {
	if IsBucket(p) {
		return Join(p), nil
	}
	return filepath.Abs(p)
}

// Dir returns the folder that holds p.
func Dir(p string) string {
	if IsBucket(p) {
		return Join(p, "..")
	}
	return filepath.Dir(p)
}

// InOneBucket reports whether two paths are URLs in the same bucket.
func InOneBucket(a, b string) bool {
	if !IsBucket(a) || !IsBucket(b) {
		return false
	}
	rootOfA, _ := SplitURL(a)
	rootOfB, _ := SplitURL(b)
	return rootOfA == rootOfB
}

// Base returns the last element of p.
func Base(p string) string { return path.Base(filepath.ToSlash(p)) }

// Below returns p relative to dir, with slashes, and whether p lies inside dir. Both must be clean.
func Below(dir, p string) (relative string, ok bool) {
	dir, p = filepath.ToSlash(dir), filepath.ToSlash(p)
	if dir == "." {
		return p, !IsBucket(p) && filepath.IsLocal(p)
	}
	return strings.CutPrefix(p, strings.TrimSuffix(dir, "/")+"/")
}
