package python

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"time"

	"github.com/recordmill/recordmill/internal/python/wire"
	"github.com/recordmill/recordmill/internal/support/display"
)

var (
	//go:embed wire.py
	wireSource string
	//go:embed worker.py
	workerSource string
)

// bootstrap runs the two sources, which are its arguments. The working folder is no place to import from.
// Collecting garbage among NumPy's imports, and freeing each object at the end, would take as long as a small build.
const bootstrap = `import sys
sys.path[:] = [folder for folder in sys.path if folder]
import atexit, gc, os, types
gc.disable()
for name, source in zip(["wire", "worker"], sys.argv[1:]):
    module = types.ModuleType(name)
    sys.modules["wire"] = sys.modules.get("wire", module)
    exec(compile(source, "<recordmill>", "exec"), module.__dict__)
del sys.modules["wire"], sys.argv[1:]
gc.freeze()
gc.enable()
module.main()
atexit._run_exitfuncs()
os._exit(0)`

// The kinds of an interpreter's answers, beside wire.Columns.
const (
	// Raised has the traceback's last lines for one record, and RaisedInFile for all that are left of a file.
	Raised, RaisedInFile = 'x', 'l'
	// Record has one, and End follows a file's last.
	Record, End = 'r', 'e'
	// failed has a message, and ends the build.
	failed = 'f'
)

// An Interpreter is one process. It leads a group, so that what it starts ends with it.
type Interpreter struct {
	command                     *exec.Cmd
	requests, answers, lifeline *os.File
	writer                      *bufio.Writer
	reader                      *bufio.Reader
	timeout                     time.Duration
	printed                     tail
	// ended is closed once the process has.
	ended chan struct{}
}

// A tail passes on what is printed, and keeps its end.
type tail struct{ text []byte }

func (t *tail) Write(p []byte) (int, error) {
	t.text = append(t.text[max(len(t.text)-1024, 0):], p...)
	_, _ = os.Stderr.Write(p) // a closed terminal does not stop the build
	return len(p), nil
}

func start(timeout time.Duration) (*Interpreter, error) {
	var theirs, ours [3]*os.File
	for i := range theirs {
		var err error
		if theirs[i], ours[i], err = os.Pipe(); err != nil {
			return nil, err
		} else if i == 1 {
			theirs[i], ours[i] = ours[i], theirs[i]
		}
		defer theirs[i].Close() //nolint:errcheck // The interpreter has its own.
	}
	name := cmp.Or(os.Getenv("RECORDMILL_PYTHON"), "python3")
	in := &Interpreter{command: exec.Command(name, "-u", "-c", bootstrap, wireSource, workerSource), timeout: timeout, ended: make(chan struct{})}
	in.requests, in.answers, in.lifeline = ours[0], ours[1], ours[2]
	in.writer, in.reader = bufio.NewWriterSize(in.requests, 64<<10), bufio.NewReaderSize(in.answers, 64<<10)
	// There is an interpreter for each core already. The user's own settings come later, and so win.
	in.command.Env = append([]string{"OMP_NUM_THREADS=1"}, os.Environ()...)
	in.command.ExtraFiles, in.command.Stdout, in.command.Stderr = theirs[:], &in.printed, &in.printed
	in.command.WaitDelay = 100 * time.Millisecond
	prepare(in.command, in.requests, in.answers)
	started := make(chan error)
	go func() {
		runtime.LockOSThread() // Linux ends the process with the thread that started it
		defer close(in.ended)
		err := in.command.Start()
		if started <- err; err == nil {
			_ = in.command.Wait() // its state says the same
			killGroup(in.command.Process)
			_ = in.answers.SetReadDeadline(time.Now().Add(time.Second)) // a process that has left the group may hold the other end
		}
	}()
	if err := <-started; err != nil {
		in.closePipes()
		return nil, fmt.Errorf("the interpreter cannot be started (%w); set RECORDMILL_PYTHON to one that has NumPy", err)
	}
	return in, nil
}

// exchange waits for one frame to pass, for a limited time.
func (in *Interpreter) exchange(ctx context.Context, pass func() error) error {
	stop, timer := context.AfterFunc(ctx, in.kill), time.AfterFunc(in.timeout, in.kill)
	err := pass()
	stop()
	switch isInTime := timer.Stop(); {
	case ctx.Err() != nil:
		return ctx.Err()
	case !isInTime:
		return fmt.Errorf("the function has not answered within %v; if it needs longer, raise its timeout", in.timeout)
	}
	return err
}

// Send fails only if time runs out. Whatever else has happened shows in the answer.
func (in *Interpreter) Send(ctx context.Context, f *wire.Frame) error {
	return in.exchange(ctx, func() error {
		_ = f.Send(in.writer)
		return nil
	})
}

// Receive reads the next answer.
func (in *Interpreter) Receive(ctx context.Context, f *wire.Frame) error {
	return in.exchange(ctx, func() error {
		err := f.Read(in.reader)
		if err == nil && f.Kind == failed {
			return errors.New(display.Escape(f.Message()))
		} else if err == io.EOF || err == io.ErrUnexpectedEOF || os.IsTimeout(err) {
			return in.death()
		}
		return err
	})
}

func (in *Interpreter) death() error {
	<-in.ended
	words := fmt.Sprintf("the interpreter %s has ended (%v)", display.Escape(in.command.Path), in.command.ProcessState)
	if last := bytes.TrimSpace(in.printed.text); len(last) > 0 {
		words += " after it printed " + display.Quote(last[bytes.LastIndexByte(last, '\n')+1:])
	}
	return errors.New(words)
}

func (in *Interpreter) kill() {
	select {
	case <-in.ended:
	default:
		killGroup(in.command.Process)
	}
}

// close gives the process a moment to run its exit handlers.
func (in *Interpreter) close() {
	_ = in.requests.Close() // which ends its loop
	timer := time.AfterFunc(5*time.Second, in.kill)
	<-in.ended
	timer.Stop()
	in.closePipes()
}

func (in *Interpreter) closePipes() {
	for _, pipe := range []*os.File{in.requests, in.answers, in.lifeline} {
		_ = pipe.Close() // nothing is left to send
	}
}
