package main

import (
	"flag"
	"slices"
	"testing"

	"github.com/recordmill/recordmill/internal/engine/settings"
)

func TestTheTableOfSettingsHasEveryFlagOfABuildAndNoOther(t *testing.T) {
	flags := flag.NewFlagSet("build", flag.ContinueOnError)
	buildCommand.define(flags, nil)
	flags.VisitAll(func(f *flag.Flag) {
		_, isBeams := f.Value.(beamFlag)
		if !isBeams && !slices.ContainsFunc(settings.Table, func(s settings.Setting) bool { return s.Flag == f.Name }) {
			t.Errorf("--%s needs a row in the table, which says what changing it does to a dataset", f.Name)
		}
	})
	for _, s := range settings.Table {
		if s.Flag != "" && flags.Lookup(s.Flag) == nil {
			t.Errorf("the table has --%s, and build has no such flag", s.Flag)
		}
	}
}
