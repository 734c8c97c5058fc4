// Package python runs a user's function in a pool of interpreters.
package python

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/recordmill/recordmill/internal/python/wire"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/support/display"
)

// Code is a function with all that a worker needs to import it.
type Code struct {
	Folder, Module, Function string
	// Sources has the text of its file by the module's name, and that of each file beside it that is imported.
	Sources map[string]string
}

// Setting stands before a step's title, or before "the input", in the name under which a manifest has the hash of its code.
const Setting = "the Python of "

var referencePattern = regexp.MustCompile(`^(.*[^/])\.py:([\pL_][\pL\pN_]*)$`)

// CheckReference returns what is wrong with the name of a function in a spec, or "".
func CheckReference(reference string) string {
	if !referencePattern.MatchString(reference) {
		return "want a file and a function in it, such as read.py:episodes, and got " + display.Quote(reference)
	}
	return ""
}

// NotAllowed returns the error for a spec that names a function, unless the user has allowed that.
func NotAllowed(at schema.Position, reference string) error {
	var problems schema.Problems
	problems.Add(at, "the spec names the Python function %s, which could do anything that you can; if you trust it, give --allow_python", display.Quote(reference))
	return problems
}

const (
	mostSource  = 16 << 20
	mostImports = 1000
)

var importPattern = regexp.MustCompile(`(?m)(?:^|[;:])[ \t]*(?:from[ \t]+(\w+)|import[ \t]+([\w., \t]+))|(?:import_module|__import__)\(\s*["'](\w+)`)

// Find reads the files for a sound reference, whose path starts from dir. It runs nothing.
func Find(ctx context.Context, dir, reference string) (Code, error) {
	match := referencePattern.FindStringSubmatch(reference)
	path, err := storage.Abs(storage.Resolve(cmp.Or(dir, "."), match[1]))
	code := Code{Folder: storage.Dir(path), Module: strings.ReplaceAll(storage.Base(path), ".", "_"), Function: match[2], Sources: map[string]string{}}
	isTried := map[string]bool{}
	for pending := []string{storage.Base(path)}; len(pending) > 0 && err == nil && len(isTried) < mostImports; pending = pending[1:] {
		if isTried[pending[0]] {
			continue
		}
		isTried[pending[0]] = true
		var text []byte
		if text, err = storage.ReadAtMost(ctx, storage.Join(code.Folder, pending[0]+".py"), mostSource); len(isTried) > 1 && errors.Is(err, fs.ErrNotExist) {
			err = nil // it is installed
			continue
		} else if err == nil && !utf8.Valid(text) {
			err = fmt.Errorf("%s.py is not UTF-8", display.Escape(pending[0]))
		}
		code.Sources[strings.ReplaceAll(pending[0], ".", "_")] = string(text)
		pending = append(pending, importsOf(string(text))...)
	}
	return code, err
}

func importsOf(source string) (modules []string) {
	source = strings.NewReplacer("\\\n", " ", "\\\r\n", " ").Replace(source)
	for _, match := range importPattern.FindAllStringSubmatch(source, -1) {
		for imported := range strings.SplitSeq(match[1]+match[2]+match[3], ",") {
			if words := strings.Fields(strings.ReplaceAll(imported, ".", " ")); len(words) > 0 {
				modules = append(modules, words[0])
			}
		}
	}
	return modules
}

// Hash covers the function's name and all the text.
func (c Code) Hash() string {
	c.Folder = ""
	return fmt.Sprintf("%x", sha256.Sum256(wire.Of(0, c).Text))
}
