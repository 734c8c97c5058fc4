// Package sinks chooses a build's output format. Each has a package below this one.
package sinks

import (
	"github.com/recordmill/recordmill/internal/sinks/examples"
	"github.com/recordmill/recordmill/internal/sinks/sink"
)

// New returns the sink that a spec asks for.
func New(config sink.Config) sink.Sink { return examples.New(config) }
