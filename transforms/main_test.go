package transforms_test

import (
	"context"
	"flag"
	"io"
	stdlog "log"
	"log/slog"
	"os"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/log"
)

func TestMain(m *testing.M) {
	flag.Parse()
	beam.Init()
	_ = os.Setenv("SOURCE_DATE_EPOCH", "1700000000") // so that two runs give the same history
	slog.SetDefault(slog.New(slog.DiscardHandler))
	stdlog.SetOutput(io.Discard)
	log.SetLogger(silence{})
	os.Exit(m.Run())
}

type silence struct{}

func (silence) Log(context.Context, log.Severity, int, string) {}
