package storage

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"syscall"

	"github.com/recordmill/recordmill/internal/storage/hub"
	"github.com/recordmill/recordmill/internal/support/display"
)

var schemePattern = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9+.-]+://`)

// IsBucket reports whether a path is a URL rather than a local path.
func IsBucket(p string) bool { return strings.Contains(p, "://") && schemePattern.MatchString(p) }

// CheckScheme refuses a URL that names no place from which files can be read.
func CheckScheme(p string) error {
	if !IsBucket(p) {
		return nil
	}
	root, _ := SplitURL(p)
	scheme, name, _ := strings.Cut(root, "://")
	switch _, isDataset := hub.Parse(p); {
	case IsWeb(p) && strings.Contains(name, "@"):
		return errors.New("a URL takes no user or password; give a signed one, or download the file")
	case scheme == "hf" && !isDataset:
		return fmt.Errorf("%s: want hf://datasets/OWNER/NAME, with any @REVISION and /PATH after it", display.Escape(p))
	case !IsWeb(p) && !isDataset && scheme != "gs" && scheme != "s3":
		return fmt.Errorf("%s: unknown scheme %s://; use gs://, s3://, hf://, https:// or a local path", display.Escape(p), scheme)
	case name == "":
		return fmt.Errorf("%s: the bucket's name is missing", display.Escape(p))
	}
	return nil
}

// CheckWritable is CheckScheme for a place to write to.
func CheckWritable(p string) error {
	if IsWeb(p) || strings.HasPrefix(p, "hf://") {
		return fmt.Errorf("%s: %w; write to a local folder or a bucket", display.Escape(AsGiven(p)), errReadOnly)
	}
	return CheckScheme(p)
}

// AsGiven returns a path as messages and manifests have it: without the commit that Pin has added, and without a signature.
func AsGiven(p string) string {
	if onHub, ok := hub.Parse(p); ok {
		onHub.Commit = ""
		return onHub.String()
	} else if IsWeb(p) {
		return withoutSignature(p)
	}
	return p
}

// SplitURL returns a bucket's root, such as "s3://name", and the key in it.
// It takes the key as it stands: "#", "%" and "?" are ordinary characters.
func SplitURL(url string) (root, key string) {
	scheme, rest, _ := strings.Cut(url, "://")
	name, key, _ := strings.Cut(rest, "/")
	return scheme + "://" + name, key
}

// isPlain tells most local paths that are clean, in a fraction of the time that cleaning takes. A build handles each file's several times.
func isPlain(p string) bool {
	return filepath.Separator == '/' && p != "" && p[0] != '.' && p[len(p)-1] != '/' && !strings.Contains(p, "//") && !strings.Contains(p, "/.")
}

// Join puts names below a folder.
func Join(dir string, names ...string) string {
	if len(names) == 1 && isPlain(dir) && isPlain(names[0]) && names[0][0] != '/' {
		return dir + "/" + names[0]
	}
	if !IsBucket(dir) {
		return filepath.Join(append([]string{dir}, names...)...)
	}
	root, key := SplitURL(dir)
	return strings.TrimSuffix(root+path.Join(append([]string{"/", key}, names...)...), "/")
}

// Clean returns a folder's path in its shortest form, which for "" is ".".
func Clean(dir string) string {
	if trimmed := strings.TrimSuffix(dir, "/"); isPlain(trimmed) {
		return trimmed
	}
	return Join(cmp.Or(dir, "."))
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
	if isPlain(p) && p[0] == '/' {
		return p, nil
	}
	if IsBucket(p) {
		return Join(p), nil
	}
	if filepath.IsAbs(p) {
		return filepath.Clean(p), nil
	}
	dir, err := workingFolder()
	return filepath.Join(dir, p), err
}

// lastWorking has the kernel's name for the working folder, and os.Getwd's, which costs several calls to find.
var lastWorking atomic.Pointer[[2]string]

func workingFolder() (string, error) {
	real, _ := syscall.Getwd() // os.Getwd meets any error again
	if last := lastWorking.Load(); last != nil && last[0] == real && real != "" {
		return last[1], nil
	}
	dir, err := os.Getwd()
	if err == nil {
		lastWorking.Store(&[2]string{real, dir})
	}
	return dir, err
}

// Dir returns the folder that holds p.
func Dir(p string) string {
	if end := strings.LastIndexByte(p, '/'); end > 0 && isPlain(p[:end]) {
		return p[:end]
	}
	if onHub, ok := hub.Parse(p); ok && onHub.File == "" {
		return p
	}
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

// Base returns the last element of p, without a URL's query.
func Base(p string) string {
	name := path.Base(filepath.ToSlash(p))
	if IsWeb(p) {
		name, _, _ = strings.Cut(name, "?")
	}
	return name
}

// Below returns p relative to dir, with slashes, and whether p lies inside dir. Both must be clean.
func Below(dir, p string) (relative string, ok bool) {
	dir, p = filepath.ToSlash(dir), filepath.ToSlash(p)
	if dir == "." {
		return p, !IsBucket(p) && filepath.IsLocal(p)
	}
	return strings.CutPrefix(p, strings.TrimSuffix(dir, "/")+"/")
}
