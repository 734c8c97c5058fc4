package upkeep_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/recordmill/recordmill/internal/engine/upkeep"
	"github.com/recordmill/recordmill/internal/testkit/buildtest"
)

const features = "features: {id: int64, user: string}\n"

// events returns a line for each of some ids, as cat prints it too.
func events(from, to int) (lines []string) {
	for id := from; id < to; id++ {
		lines = append(lines, fmt.Sprintf(`{"id":%d,"user":"u%d"}`, id, id/2))
	}
	return lines
}

// days returns a dataset that has had an append of four records for each.
func days(t *testing.T, spec string, count int) *buildtest.Project {
	p := buildtest.New(t, features+spec)
	p.Options.Append = true
	appendDays(p, 0, count)
	return p
}

func appendDays(p *buildtest.Project, from, to int) {
	for day := from; day < to; day++ {
		p.Write(dayFile(day), events(4*day, 4*day+4)...)
		p.Build()
	}
}

func dayFile(day int) string { return fmt.Sprintf("in/%02d.jsonl", day) }

// A listener has the warnings of commands.
type listener struct{ warnings []string }

func (l *listener) warn(message string) { l.warnings = append(l.warnings, message) }

func (l *listener) options() upkeep.Options {
	return upkeep.Options{Warn: l.warn, OnSize: func(int64) {}}
}

func (l *listener) want(t *testing.T, text string) {
	t.Helper()
	if !strings.Contains(strings.Join(l.warnings, "\n"), text) {
		t.Errorf("no warning has %q: %q", text, l.warnings)
	}
}

func quiet() upkeep.Options { return new(listener).options() }

func deleteWhere(ctx context.Context, dir, condition string) (upkeep.Result, error) {
	return upkeep.Deletion{Options: quiet(), Where: condition}.Run(ctx, dir)
}

func compact(ctx context.Context, dir string, size int64) (upkeep.Result, error) {
	return upkeep.Compaction{Options: quiet(), ShardSize: size}.Run(ctx, dir)
}

func copyTo(ctx context.Context, from, to string, overwrite bool) (upkeep.Result, error) {
	return upkeep.Copy{Options: quiet(), Overwrite: overwrite}.Run(ctx, from, to)
}

func succeeds(t *testing.T) func(upkeep.Result, error) upkeep.Result {
	return func(result upkeep.Result, err error) upkeep.Result {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return result
	}
}

func fails(t *testing.T, text string) func(upkeep.Result, error) {
	return func(_ upkeep.Result, err error) {
		t.Helper()
		if err == nil || !strings.Contains(err.Error(), text) {
			t.Errorf("want an error with %q, got %v", text, err)
		}
	}
}

// changedShards counts those of a dataset whose bytes no file had before.
func changedShards(before, after map[string]string) (count int) {
	had := map[string]bool{}
	for _, content := range before {
		had[content] = true
	}
	for name, content := range after {
		if strings.HasPrefix(name, "test-") && !strings.HasSuffix(name, ".index") && !had[content] {
			count++
		}
	}
	return count
}
