// Package periodic repeats work in the background.
package periodic

import (
	"context"
	"sync"
	"time"
)

// Start calls do after each interval, until the context ends or stop is called. Stop waits for a call under way.
func Start(ctx context.Context, interval time.Duration, do func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() {
		for ticks := time.Tick(interval); ; {
			select {
			case <-ticks:
				do(ctx)
			case <-ctx.Done():
				return
			}
		}
	})
	return func() {
		cancel()
		running.Wait()
	}
}
