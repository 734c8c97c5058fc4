//go:build linux

package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
)

// start runs recordmill in a new folder that has a spec of ids.
func start(t *testing.T, args ...string) (cmd *exec.Cmd, stdin io.WriteCloser, stdout *bufio.Scanner) {
	cmd = exec.CommandContext(t.Context(), "recordmill", append([]string{"--spec=s.yaml", "--output=out"}, args...)...)
	cmd.Dir = t.TempDir()
	put(t, cmd.Dir, "s.yaml", "name: ids\ninput: {paths: 'data/*', format: jsonl}\nfeatures: {id: int64}")
	log, logErr := os.Create(filepath.Join(cmd.Dir, "stderr"))
	defer func() { _ = log.Close() }()
	cmd.Stderr = log
	stdin, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(logErr, inErr, outErr, cmd.Start()); err != nil {
		t.Fatal(err)
	}
	return cmd, stdin, bufio.NewScanner(out)
}

func put(t *testing.T, dir, name, text string) {
	path := filepath.Join(dir, name)
	if os.MkdirAll(filepath.Dir(path), 0o777) != nil || os.WriteFile(path, []byte(text), 0o666) != nil {
		t.Fatal("cannot write", path)
	}
}

// feedLines returns once the build has read more than a pipe holds, and so is under way.
func feedLines(t *testing.T, stdin io.Writer) {
	if _, err := io.WriteString(stdin, strings.Repeat("{\"id\": 1}\n", 200000)); err != nil {
		t.Fatal(err)
	}
}

func TestAnInterruptPublishesNothing(t *testing.T) {
	cmd, stdin, stdout := start(t, "--input=-", "--json")
	feedLines(t, stdin)
	if err := cmd.Process.Signal(os.Interrupt); err != nil || !stdout.Scan() || !strings.Contains(stdout.Text(), `"status":"interrupted"`) {
		t.Fatal(err, stdout.Text())
	}
	_ = cmd.Wait()
	if _, err := os.Stat(filepath.Join(cmd.Dir, "out")); cmd.ProcessState.ExitCode() != 130 || err == nil {
		t.Fatal(cmd.ProcessState, err)
	}
}

func TestALocalBuildOpensNoSocket(t *testing.T) {
	cmd, stdin, _ := start(t, "--input=-")
	feedLines(t, stdin)
	open, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", cmd.Process.Pid))
	for _, descriptor := range open {
		if target, _ := os.Readlink(descriptor); strings.HasPrefix(target, "socket:") {
			t.Error(descriptor, "is a socket")
		}
	}
	if len(open) < 4 || stdin.Close() != nil || cmd.Wait() != nil {
		t.Fatal(open, cmd.ProcessState)
	}
}

func TestWatchAppendsAndEndsCleanly(t *testing.T) {
	cmd, _, stdout := start(t, "--watch=20ms", "--json")
	for i, want := range []string{`"status":"built"`, `"status":"appended"`} {
		put(t, cmd.Dir, "next", "{\"id\": 1}\n")
		put(t, cmd.Dir, "data/.hidden", "")
		if err := os.Rename(filepath.Join(cmd.Dir, "next"), filepath.Join(cmd.Dir, "data", fmt.Sprint(i))); err != nil {
			t.Fatal(err)
		}
		if !stdout.Scan() || !strings.Contains(stdout.Text(), want) || !strings.Contains(stdout.Text(), fmt.Sprintf(`"total_records":%d`, i+1)) {
			t.Fatal(stdout.Text())
		}
	}
	if err := cmd.Process.Signal(syscall.SIGTERM); err != nil || cmd.Wait() != nil {
		t.Fatal(err, cmd.ProcessState)
	}
}

func TestAWatchRidesOutItsBrokersRestart(t *testing.T) {
	options := []kfake.Opt{kfake.NumBrokers(1), kfake.DataDir(t.TempDir())}
	cluster := kfake.MustCluster(append(options, kfake.SeedTopics(1, "events"))...)
	defer func() { cluster.Close() }()
	broker := cluster.ListenAddrs()[0]
	cmd, _, stdout := start(t, "--input=kafka://"+broker+"/events", "--watch=20ms", "--json")
	for i := range 2 {
		producer, err := kgo.NewClient(kgo.SeedBrokers(broker))
		if err != nil || producer.ProduceSync(t.Context(), &kgo.Record{Topic: "events", Value: []byte(`{"id": 1}`)}).FirstErr() != nil {
			t.Fatal("cannot produce", err)
		}
		producer.Close()
		if !stdout.Scan() || !strings.Contains(stdout.Text(), `"lag":0`) || !strings.Contains(stdout.Text(), fmt.Sprintf(`"total_records":%d`, i+1)) {
			t.Fatal(stdout.Text())
		} else if i == 1 {
			break
		}
		cluster.Close()
		for log := []byte(nil); !bytes.Contains(log, []byte("the watch goes on")); time.Sleep(50 * time.Millisecond) {
			if log, _ = os.ReadFile(filepath.Join(cmd.Dir, "stderr")); len(log) > 0 && !bytes.HasPrefix(log, []byte("warning")) {
				t.Fatalf("%s", log)
			}
		}
		cluster = kfake.MustCluster(append(options, kfake.Ports(int(netip.MustParseAddrPort(broker).Port())))...)
	}
	if err := cmd.Process.Signal(syscall.SIGTERM); err != nil || cmd.Wait() != nil {
		t.Fatal(err, cmd.ProcessState)
	}
}
