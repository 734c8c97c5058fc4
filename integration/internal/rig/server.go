//go:build cloud || flink || dataflow || kafka

package rig

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

// StartServer starts a server with its log in dir, and waits until ready has no error.
func StartServer(dir string, server *exec.Cmd, ready func() error) (stop func(), err error) {
	log, err := os.Create(filepath.Join(dir, filepath.Base(server.Path)+".log"))
	if err != nil {
		return nil, err
	}
	defer func() { _ = log.Close() }()
	server.Dir, server.Stdout, server.Stderr = dir, log, log
	if err := server.Start(); err != nil {
		return nil, err
	}
	ended := make(chan struct{})
	go func() {
		_ = server.Wait() // the log says why
		close(ended)
	}()
	stop = func() {
		_ = server.Process.Kill() // it may have ended
		<-ended
	}
	for deadline := time.After(patience); ; {
		if err = ready(); err == nil {
			return stop, nil
		}
		select {
		case <-time.After(200 * time.Millisecond):
			continue
		case <-ended:
		case <-deadline:
		}
		stop()
		text, _ := os.ReadFile(log.Name())
		return nil, fmt.Errorf("%s did not start: %w\n%s", server.Path, err, text)
	}
}

// Eventually waits until a condition holds.
func Eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(200 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
