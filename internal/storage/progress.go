package storage

import (
	"context"
	"sync/atomic"
)

type counterKey struct{}

// WithReadCounter returns a context under which the bytes that are read from any file are added to a counter.
func WithReadCounter(ctx context.Context, bytes *atomic.Int64) context.Context {
	return context.WithValue(ctx, counterKey{}, bytes)
}

// CountRead adds to the context's counter, if it has one.
func CountRead(ctx context.Context, bytes int64) {
	if counter, ok := ctx.Value(counterKey{}).(*atomic.Int64); ok {
		counter.Add(bytes)
	}
}
