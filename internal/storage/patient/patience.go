// Package patient is the one policy for trying a request to a service again.
package patient

import (
	"context"
	"math/rand/v2"
	"os"
	"time"
)

// Patience returns how long a request to a service is tried before its failure counts.
func Patience() time.Duration {
	if given, err := time.ParseDuration(os.Getenv("RECORDMILL_PATIENCE")); err == nil && given > 0 {
		return given
	}
	return 3 * time.Minute
}

// Pause waits before the given attempt. The random half keeps workers that were refused together from coming back together.
func Pause(ctx context.Context, attempt int) error {
	half := min(25*time.Millisecond<<min(attempt, 10), Patience()/16)
	select {
	case <-time.After(half + rand.N(half+1)):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
