package transforms

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/recordmill/recordmill/internal/display"
)

// A step's error goes to the runner between marks, for where it cannot be recorded in storage.
const openMark, closeMark = "recordmill<<", ">>recordmill"

func marked(err error) error { return fmt.Errorf("%s%w%s", openMark, err, closeMark) }

var markedPattern = regexp.MustCompile(`(?s)` + openMark + `(.*?)` + closeMark)

// ErrRunner is the error for a failure that is the runner's own, and no step's.
var ErrRunner = errors.New("the runner failed")

// runnerError takes a runner's wrapping off an error.
func runnerError(err error) error {
	if err == nil {
		return nil
	}
	if match := markedPattern.FindStringSubmatch(err.Error()); match != nil {
		return errors.New(match[1])
	}
	var lines []string
	for line := range strings.Lines(err.Error()) {
		if line = strings.TrimSpace(line); line != "" && !strings.HasPrefix(line, "at ") && line != "caused by:" {
			lines = append(lines, line)
		}
	}
	text := strings.Join(lines, ": ")
	return fmt.Errorf("%w: %s", ErrRunner, display.Escape(text[:min(len(text), 600)]))
}
