// Recordmill turns raw records into datasets for machine learning.
//
// Usage:
//
//	recordmill [COMMAND] [FLAGS]
//
// Run "recordmill help" for the commands.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	_ "github.com/recordmill/recordmill/buckets" // makes gs:// and s3:// paths work
)

func main() {
	if isWorker(os.Args[1:]) {
		runWorker()
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second signal ends the process at once, which is safe.
	context.AfterFunc(ctx, stop)
	// A closed pipe is then an error of Write, which ends a command quietly.
	signal.Ignore(syscall.SIGPIPE)
	os.Exit(run(ctx, os.Args[1:], newConsole(os.Stdout, os.Stderr)))
}
