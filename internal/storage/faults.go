package storage

import "context"

type (
	interceptorKey struct{}
	mountKey       struct{ root string }
)

// WithInterceptor returns a context under which every operation first calls
// before, and fails with its error. Tests inject faults with it.
func WithInterceptor(ctx context.Context, before func(op, path string) error) context.Context {
	return context.WithValue(ctx, interceptorKey{}, before)
}

// WithMemoryBucket returns a context under which root, such as "s3://name", is a new bucket in memory.
func WithMemoryBucket(ctx context.Context, root string) context.Context {
	return context.WithValue(ctx, mountKey{root}, &memory{objects: map[string]object{}})
}

// intercept also makes every operation notice a cancelled context.
func intercept(ctx context.Context, op, path string) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if before, ok := ctx.Value(interceptorKey{}).(func(op, path string) error); ok {
		return before(op, path)
	}
	return nil
}

// Concurrency returns how many small requests to have under way at once: under
// an interceptor one, so that the nth operation is the same in every run.
func Concurrency(ctx context.Context) int {
	if ctx.Value(interceptorKey{}) != nil {
		return 1
	}
	return Requests
}
