package arrow

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"

	"github.com/recordmill/recordmill/internal/support/display"
)

// explain words the library's errors and its panics. It must be deferred.
func (r *Reader) explain(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("%v", cause)
	}
	if *err != nil && (*err != io.EOF || r.read == nil) {
		*err = cmp.Or(r.source.failure, r.limit.refusal, damaged((*err).Error()))
	}
}

// runtimeWords matches Go's own panics. The library recovers from some, and passes them on as text alone.
var runtimeWords = regexp.MustCompile(`runtime error|interface conversion|out of range|nil pointer`)

// damaged words what the library said of a file.
func damaged(cause string) error {
	if runtimeWords.MatchString(cause) {
		cause = "a length or an offset in it leads outside its data"
	}
	return errors.New("the Arrow file is cut off or damaged: " + display.Excerpt(cause))
}
