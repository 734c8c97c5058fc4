package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/term"

	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/internal/support/periodic"
	"github.com/recordmill/recordmill/internal/values"
	"github.com/recordmill/recordmill/transforms"
)

// A console sends results to stdout, and progress, warnings and errors to stderr.
type console struct {
	out, err io.Writer
	// width is the terminal's, or 0 if stderr is none.
	width int
	quiet bool

	mu       sync.Mutex
	barShown bool
	warnings []string
	// earlier holds the warnings of a watch's last round, which are not repeated.
	earlier []string
}

func newConsole(stdout, stderr *os.File) *console {
	c := &console{out: stdout, err: stderr}
	if width, _, err := term.GetSize(int(stderr.Fd())); err == nil && os.Getenv("TERM") != "dumb" {
		c.width = width
		if width == 0 {
			c.width = 80
		}
	}
	return c
}

func (c *console) defineQuiet(flags *flag.FlagSet) {
	flags.BoolFunc("quiet", "print only warnings and errors", func(text string) (err error) {
		c.quiet, err = strconv.ParseBool(text)
		return err
	})
}

func (c *console) print(text string) error {
	c.clearBar()
	_, err := fmt.Fprintln(c.out, text)
	return err
}

func (c *console) printJSON(value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return c.print(string(values.AppendPrintedJSON(nil, data)))
}

// note writes a line to stderr. There is nowhere to report that this failed.
func (c *console) note(text string) {
	c.clearBar()
	_, _ = fmt.Fprintln(c.err, text)
}

func (c *console) warn(message string) {
	c.mu.Lock()
	isRepeat := slices.Contains(c.earlier, message) || slices.Contains(c.warnings, message)
	if !slices.Contains(c.warnings, message) {
		c.warnings = append(c.warnings, message)
	}
	c.mu.Unlock()
	if !isRepeat {
		c.note("warning: " + message)
	}
}

// takeWarnings returns those since the last call.
func (c *console) takeWarnings() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.earlier, c.warnings = c.warnings, nil
	return c.earlier
}

// fail escapes what a library's error may have passed through.
func (c *console) fail(err error) {
	for line := range strings.SplitSeq(err.Error(), "\n") {
		c.note(display.Escape(line))
	}
}

func (c *console) clearBar() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.barShown {
		c.barShown = false
		_, _ = io.WriteString(c.err, "\r\x1b[K")
	}
}

// plainInterval is the time between lines of progress where stderr is no terminal.
const plainInterval = 10 * time.Second

// progress returns what shows one build's progress.
func (c *console) progress() func(transforms.Progress) {
	if c.quiet {
		return nil
	}
	began, writing := time.Now(), false
	lastLine := began
	return func(p transforms.Progress) {
		if p.Writing != writing {
			began, writing = time.Now(), p.Writing
		}
		switch {
		case c.width > 0 && p.Bytes > 0:
			line := progressLine(p, time.Since(began), true)
			c.mu.Lock()
			defer c.mu.Unlock()
			c.barShown = true
			_, _ = io.WriteString(c.err, "\r"+line[:min(len(line), c.width-1)]+"\x1b[K")
		case c.width == 0 && time.Since(lastLine) >= plainInterval:
			lastLine = time.Now()
			c.note(progressLine(p, time.Since(began), false))
		}
	}
}

// showReading shows how many bytes have been read under the context that it returns, of a total that the caller adds to.
func (c *console) showReading(ctx context.Context) (_ context.Context, total *atomic.Int64, stop func()) {
	read, total := new(atomic.Int64), new(atomic.Int64)
	show := c.progress()
	stop = periodic.Start(ctx, 100*time.Millisecond, func(context.Context) {
		if show != nil {
			show(transforms.Progress{Bytes: read.Load(), TotalBytes: total.Load()})
		}
	})
	return storage.WithReadCounter(ctx, read), total, stop
}

func progressLine(p transforms.Progress, elapsed time.Duration, withBar bool) string {
	if p.Bytes == 0 {
		return "running for " + elapsed.Round(time.Second).String()
	}
	if !p.Writing && p.Stage != "" && p.Stage != "Serialize" {
		return "read " + display.Count(p.Records, "record") + ", now at the stage " + p.Stage
	}
	line, rate := "reading ", ", "+display.Number(int64(float64(p.Records)/max(elapsed.Seconds(), 0.001)))+" records/s"
	if p.Writing {
		line = "writing "
	}
	if p.Writing || p.Records == 0 {
		rate = ""
	}
	if p.TotalBytes == 0 {
		return line + display.Bytes(p.Bytes) + rate
	}
	done := min(p.Bytes, p.TotalBytes)
	share := float64(done) / float64(p.TotalBytes)
	if withBar {
		line += fmt.Sprintf("[%-12s] ", strings.Repeat("=", int(12*share)))
	}
	left := time.Duration(float64(elapsed) * (1 - share) / share).Round(time.Second)
	return fmt.Sprintf("%s%s of %s%s, %s left", line, display.Bytes(done), display.Bytes(p.TotalBytes), rate, left)
}
