// Package ffmpeg decodes video and compressed sound with the program of that name, which users install themselves.
//
// The program is given an open file and the name of its format. So it sees no name that comes from data,
// follows no playlist, and opens nothing else.
package ffmpeg

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/recordmill/recordmill/internal/support/display"
)

// ErrMissing is the error where there is no program to run.
var ErrMissing = errors.New("ffmpeg 5.1 or later must be on the PATH to decode video and compressed audio; " +
	"install it with apt install ffmpeg, brew install ffmpeg or conda install -c conda-forge ffmpeg")

// A Fault is the file's, and not that of the machine.
type Fault struct{ Cause string }

func (f *Fault) Error() string { return f.Cause }

// timeLimit is for one file.
const timeLimit = 10 * time.Minute

// A Program is one that has been found.
type Program struct{ path, Version string }

var (
	found          sync.Map // of *Program by path
	versionPattern = regexp.MustCompile(`^ffmpeg version (\S+)`)
	tooOld         = regexp.MustCompile(`^n?([0-4]\.|5\.0)`)
)

// Find looks on the PATH.
func Find(ctx context.Context) (*Program, error) {
	path, err := exec.LookPath("ffmpeg")
	if err != nil {
		return nil, ErrMissing
	} else if known, ok := found.Load(path); ok {
		return known.(*Program), nil
	}
	printed, err := exec.CommandContext(ctx, path, "-version").Output()
	match := versionPattern.FindSubmatch(printed)
	if err != nil || match == nil || tooOld.Match(match[1]) {
		first, _, _ := bytes.Cut(printed, []byte(" Copyright"))
		return nil, cmp.Or(ctx.Err(), fmt.Errorf("%s prints %s: %w", display.Escape(path), display.Quote(first), ErrMissing))
	}
	p := &Program{path, string(match[1])}
	found.Store(path, p)
	return p, nil
}

// An Input is a local file's Path, or else its Data.
type Input struct {
	Path string
	Data []byte
}

// open puts data in a file without a name, since most formats cannot be read from a pipe.
func (in Input) open() (*os.File, error) {
	if in.Path != "" {
		return os.Open(in.Path)
	}
	file, err := os.CreateTemp("", "recordmill-media-")
	if err != nil {
		return nil, err
	}
	_, err = file.Write(in.Data)
	if _, seekErr := file.Seek(0, io.SeekStart); cmp.Or(os.Remove(file.Name()), err, seekErr) != nil {
		return nil, errors.Join(errors.New("a temporary file for ffmpeg cannot be written"), err, seekErr, file.Close())
	}
	return file, nil
}

// run lets a function read the output to its end. Some options stand before the input, and some after it.
func (p *Program) run(ctx context.Context, in Input, before, after []string, read func(*bufio.Reader) error) error {
	file, err := in.open()
	if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // It is only read.
	head := make([]byte, signatureSize)
	size, _ := file.ReadAt(head, 0) // a short file has no signature
	format := formatOf(head[:size])
	if format == "" {
		return &Fault{"the file is in no known format of sound or video"}
	}
	if info, err := file.Stat(); err != nil {
		return err
	} else if isCutShort(io.NewSectionReader(file, 0, info.Size()), format) {
		return &Fault{"the file is cut short, or lacks a part"}
	}
	limited, stop := context.WithTimeout(ctx, timeLimit)
	defer stop()
	command := exec.CommandContext(limited, p.path, slices.Concat(
		strings.Fields("-nostdin -v error -xerror -threads 1 -filter_threads 1 -flags +bitexact -err_detect crccheck+bitstream+buffer+explode"),
		[]string{"-max_pixels", strconv.Itoa(mostPixels), "-protocol_whitelist", "file", "-f", format}, before,
		[]string{"-i", "file:/dev/fd/3"}, after, []string{"pipe:1"})...)
	var complaints complaints
	command.ExtraFiles, command.Stderr = []*os.File{file}, &complaints
	output, err := command.StdoutPipe()
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		return fmt.Errorf("ffmpeg cannot be started: %w", err)
	}
	readErr := read(bufio.NewReaderSize(output, 64<<10))
	if readErr != nil && !errors.Is(readErr, io.ErrUnexpectedEOF) && readErr != io.EOF {
		stop()
		_ = command.Wait() // it has just been killed
		return readErr
	}
	switch err = command.Wait(); {
	case ctx.Err() != nil:
		return ctx.Err()
	case limited.Err() != nil:
		return &Fault{fmt.Sprintf("ffmpeg has not decoded the file within %v", timeLimit)}
	case bytes.Contains(complaints, []byte("matches no streams")):
		return &Fault{"the file has no track of the feature's kind"}
	case len(complaints) > 0:
		return &Fault{"ffmpeg cannot decode the file: " + complaints.first()}
	case err != nil || readErr != nil:
		return fmt.Errorf("ffmpeg has stopped without a word: %w", cmp.Or(err, readErr))
	}
	return nil
}

// complaints has the start of what the program has printed.
type complaints []byte

func (c *complaints) Write(p []byte) (int, error) {
	*c = append(*c, p[:min(len(p), 1024-len(*c))]...)
	return len(p), nil
}

// speakerPattern matches what stands before a complaint. It has an address, which differs from run to run.
var speakerPattern = regexp.MustCompile(`\[[^\]]* @ \w+\] |file:/dev/fd/3: `)

func (c complaints) first() string {
	line, _, _ := bytes.Cut(c, []byte("\n"))
	return display.Excerpt(bytes.TrimSpace(speakerPattern.ReplaceAll(line, nil)))
}
