package main

import (
	"context"
	"flag"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/recordmill/recordmill/shards"
)

// version is set when a release is linked.
var version string

var versionCommand = command{
	name: "version", summary: "print the version", examples: []string{"recordmill version"},
	define: func(_ *flag.FlagSet, c *console) func(context.Context, []string) error {
		return func(context.Context, []string) error {
			name := version
			if info, ok := debug.ReadBuildInfo(); ok && name == "" {
				name = info.Main.Version
			}
			return c.print(fmt.Sprintf("recordmill %s (dataset format %d, %s, %s/%s)", name, shards.FormatVersion, runtime.Version(), runtime.GOOS, runtime.GOARCH))
		}
	},
}
