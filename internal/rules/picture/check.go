package picture

import (
	"context"
	"fmt"

	"github.com/recordmill/recordmill/internal/rules/imagehead"
	"github.com/recordmill/recordmill/internal/rules/picture/jpeg"
	"github.com/recordmill/recordmill/internal/rules/picture/pngrows"
)

// Check finds the damage in a JPEG's or a PNG's pixels that would stop a decoder, or make it invent some.
func Check(ctx context.Context, data []byte, head imagehead.Head) error {
	if head.Format == "png" {
		return pngrows.Check(data)
	}
	if head.IsProgressive {
		release, err := Options{}.reserve(ctx, head)
		if err != nil {
			return fmt.Errorf("%w; check: header stores it unread", err)
		}
		defer release()
	}
	return jpeg.Check(data)
}
