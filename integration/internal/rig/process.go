//go:build cloud || flink || dataflow || release || kafka || prism

package rig

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"
)

// patience only turns a hang into a failure.
const patience = 4 * time.Minute

// A Shell runs the binary in a folder, with variables beyond the tests' own.
type Shell struct {
	Dir string
	Env []string
	// Binary, if set, runs in place of the one under test.
	Binary string
}

// A Process is a run of the binary.
type Process struct {
	*exec.Cmd
	t              *testing.T
	stdout, stderr bytes.Buffer
	// Ended is closed when the process has.
	Ended chan struct{}
}

// A Result is how a run ended.
type Result struct {
	t              *testing.T
	Code           int
	Stdout, Stderr string
}

// Start starts the binary, which ends with the test at the latest.
func (s Shell) Start(t *testing.T, args ...string) *Process {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	p := &Process{Cmd: exec.CommandContext(ctx, cmp.Or(s.Binary, os.Getenv("RECORDMILL")), args...), t: t, Ended: make(chan struct{})}
	p.Dir, p.Env, p.Stdout, p.Stderr = s.Dir, append(os.Environ(), s.Env...), &p.stdout, &p.stderr
	t.Cleanup(cancel)
	Must(t, p.Start())
	go func() {
		_ = p.Wait() // Result has the exit code
		close(p.Ended)
	}()
	t.Cleanup(func() { <-p.Ended })
	return p
}

// Result waits for the end.
func (p *Process) Result() Result {
	<-p.Ended
	return Result{p.t, p.ProcessState.ExitCode(), p.stdout.String(), p.stderr.String()}
}

// Reach waits for an event that the process must cause before it ends.
func (p *Process) Reach(event <-chan struct{}) {
	p.t.Helper()
	select {
	case <-event:
	case <-p.Ended:
		p.t.Fatalf("the run ended too early: %s", p.Result())
	}
}

// Run runs the binary to its end.
func (s Shell) Run(t *testing.T, args ...string) Result {
	t.Helper()
	return s.Start(t, args...).Result()
}

func (r Result) String() string {
	return fmt.Sprintf("exit code %d\n%s%s", r.Code, r.Stdout, r.Stderr)
}

// Succeeds wants exit code 0.
func (r Result) Succeeds() Result {
	r.t.Helper()
	if r.Code != 0 {
		r.t.Fatalf("want success, got %s", r)
	}
	return r
}

// A run that is slow says so.
var progressLine = regexp.MustCompile(`(?m)^running for .*\n`)

// Fails wants an exit code, and an error of one line that has all the given words. A line of advice may follow.
func (r Result) Fails(code int, words ...string) Result {
	r.t.Helper()
	_, rest, _ := strings.Cut(strings.TrimSpace(progressLine.ReplaceAllString(r.Stderr, "")), "\n")
	isRight := r.Code == code && (rest == "" || strings.HasPrefix(rest, "to skip bad records") && !strings.Contains(rest, "\n"))
	for _, word := range words {
		isRight = isRight && strings.Contains(r.Stderr, word)
	}
	if !isRight {
		r.t.Fatalf("want exit code %d and one line with %q, got %s", code, words, r)
	}
	return r
}

// A Report is what --json prints.
type Report struct {
	Status            string
	Records, Rejected int64
	ReusedRanges      int `json:"reused_ranges"`
}

// Reports wants success, and a status from --json.
func (r Result) Reports(status string) (report Report) {
	r.t.Helper()
	if err := json.Unmarshal([]byte(r.Succeeds().Stdout), &report); err != nil || report.Status != status {
		r.t.Fatalf("want the status %s, got %s", status, r)
	}
	return report
}
