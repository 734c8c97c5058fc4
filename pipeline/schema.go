package main

import (
	"context"
	"flag"
	"strings"

	"github.com/recordmill/recordmill/specs"
)

var schemaCommand = command{
	name: "schema", summary: "print the JSON Schema of a spec, for editors", examples: []string{"recordmill schema > spec.schema.json"},
	define: func(_ *flag.FlagSet, c *console) func(context.Context, []string) error {
		return func(context.Context, []string) error { return c.print(strings.TrimSpace(specs.JSONSchema())) }
	},
}
