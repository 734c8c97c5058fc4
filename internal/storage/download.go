package storage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/recordmill/recordmill/internal/storage/patient"
)

var webTransport = sync.OnceValue(func() http.RoundTripper { return patient.NewTransport(http.DefaultTransport.(*http.Transport)) })

// get follows redirects, and asks for the bytes from an offset up to end, or to the last if that is negative.
func get(ctx context.Context, transport http.RoundTripper, address string, offset, end int64) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, errors.New("it is no valid URL")
	}
	request.Header.Set("User-Agent", "recordmill")
	request.Header.Set("Accept-Encoding", "identity")
	if end >= 0 {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-%d", offset, end-1))
	} else if offset > 0 {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", offset))
	}
	response, err := (&http.Client{Transport: transport, CheckRedirect: checkRedirect}).Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return nil, failure.Err // only the cause: the address may be a signed one
	}
	return response, err
}

func checkRedirect(next *http.Request, before []*http.Request) error {
	const mostRedirects = 10
	next.Header.Del("Referer") // it may be a signed address
	if len(before) > mostRedirects {
		return errors.New("the server redirects without end")
	} else if before[0].URL.Scheme == "https" && next.URL.Scheme != "https" {
		return errors.New("the server redirects to an address without TLS")
	}
	return nil
}

// failureOf returns nil for an answer with the bytes that were asked for, or with none as there are no more.
func failureOf(response *http.Response) error {
	switch response.StatusCode {
	case http.StatusOK, http.StatusPartialContent, http.StatusRequestedRangeNotSatisfiable:
		return nil
	case http.StatusNotFound, http.StatusGone:
		return fs.ErrNotExist
	case http.StatusUnauthorized, http.StatusForbidden:
		return fmt.Errorf("%w (%d)", fs.ErrPermission, response.StatusCode)
	}
	return fmt.Errorf("the server answers %d", response.StatusCode)
}

// extentOf returns where an answer's bytes begin in the file, and the file's size or -1.
func extentOf(response *http.Response) (start, size int64) {
	if response.StatusCode == http.StatusOK {
		return 0, response.ContentLength
	}
	var last int64
	size = -1
	if _, err := fmt.Sscanf(response.Header.Get("Content-Range"), "bytes */%d", &size); err == nil {
		return size, size
	}
	_, _ = fmt.Sscanf(response.Header.Get("Content-Range"), "bytes %d-%d/%d", &start, &last, &size) // the size may be "*"
	return start, size
}

// A download reads some bytes of one version of a file, and goes on where a connection was cut.
type download struct {
	ctx context.Context
	// ask fails unless the answer is of that version.
	ask         func(ctx context.Context, offset, end int64) (*http.Response, error)
	offset, end int64
	body        io.ReadCloser
}

// start returns the download once its server has answered. A negative length reads to the end of the size.
func (d *download) start(offset, length, size int64) (io.ReadCloser, error) {
	d.ctx, d.offset, d.end = patient.ForDownload(d.ctx), offset, size
	if length >= 0 {
		d.end = min(offset+length, size)
	}
	if d.offset >= d.end {
		return d, nil
	}
	return d, d.connect()
}

func (d *download) connect() error {
	response, err := d.ask(d.ctx, d.offset, d.end)
	if err != nil {
		return err
	}
	start, _ := extentOf(response)
	if start > d.offset {
		_ = response.Body.Close() // it is not wanted
		return errors.New("the server sends other bytes than it is asked for")
	}
	d.body = &skipping{response.Body, d.offset - start}
	return nil
}

func (d *download) Read(p []byte) (int, error) {
	if d.offset >= d.end {
		return 0, io.EOF
	}
	for attempt, began := 0, time.Now(); len(p) > 0; attempt++ {
		if d.body == nil {
			if err := d.connect(); err != nil {
				return 0, err
			}
		}
		n, err := d.body.Read(p[:min(int64(len(p)), d.end-d.offset)])
		if d.offset += int64(n); err != nil {
			_ = d.Close()
		}
		if n > 0 || err == nil {
			return n, nil
		} else if time.Since(began) > patient.Patience() {
			return 0, &patient.GaveUp{Cause: errors.New("the download breaks off"), After: time.Since(began)}
		}
		if err := patient.Pause(d.ctx, attempt); err != nil {
			return 0, err
		}
	}
	return 0, nil
}

func (d *download) Close() error {
	if d.body != nil {
		_ = d.body.Close() // whatever matters has shown in Read
		d.body = nil
	}
	return nil
}

// skipping passes over what a server that knows no ranges sends first.
type skipping struct {
	io.ReadCloser
	unwanted int64
}

func (s *skipping) Read(p []byte) (int, error) {
	if _, err := io.CopyN(io.Discard, s.ReadCloser, s.unwanted); err != nil {
		return 0, err
	}
	s.unwanted = 0
	return s.ReadCloser.Read(p)
}

var errReadOnly = errors.New("http://, https:// and hf:// paths can only be read")

// readOnly is the half of a store that writes, for those that cannot.
type readOnly struct{}

func (readOnly) create(context.Context, string, Mode, int64) (Writer, error) { return nil, errReadOnly }
func (readOnly) remove(context.Context, string, string) error                { return errReadOnly }
func (readOnly) removeAll(context.Context, string) error                     { return errReadOnly }
func (readOnly) place(context.Context, string, string) error                 { return errReadOnly }
