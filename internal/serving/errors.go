package serving

import (
	"fmt"

	"github.com/recordmill/recordmill/internal/display"
)

// Mismatch is the error for a value that is not what its place calls for.
func Mismatch(path, want string, got []byte) error {
	return fmt.Errorf("%s: %w", path, Want(want, got))
}

// Want is Mismatch for a caller that adds the path later.
func Want(want string, got []byte) error {
	return fmt.Errorf("want %s, got %s", want, display.Excerpt(got))
}

// IndexPath names an element of the list at path.
func IndexPath(path string, i int) string { return fmt.Sprintf("%s[%d]", path, i) }

// KeyPath names the member of the object at path.
func KeyPath[K string | []byte](path string, key K) string {
	return path + "[" + display.Quote(key) + "]"
}
