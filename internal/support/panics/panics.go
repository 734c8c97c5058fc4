// Package panics turns a bug into an error, so that a build can say where it was and clear up.
package panics

import (
	"bytes"
	"fmt"
	"runtime/debug"

	"github.com/recordmill/recordmill/internal/support/display"
)

// An Error is a panic that was caught.
type Error struct {
	Value any
	Stack []byte
}

func (e *Error) Error() string {
	return fmt.Sprintf("internal error: %s\nThis is a bug in Recordmill. Please report it with these lines:\n%s",
		display.Escape(fmt.Sprint(e.Value)), bytes.TrimSpace(e.Stack))
}

// Catch runs work, and returns its error or its panic.
func Catch(work func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = &Error{value, debug.Stack()}
		}
	}()
	return work()
}
