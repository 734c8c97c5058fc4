package patient

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"
)

var errStalled = errors.New("the connection stalled")

// A GaveUp is the last failure of a request that was tried for long enough.
type GaveUp struct {
	Cause error
	After time.Duration
}

func (e *GaveUp) Error() string {
	return fmt.Sprintf("%v, still after trying for %v", e.Cause, e.After.Round(time.Second))
}

// RetryableError keeps the S3 client from beginning again.
func (e *GaveUp) RetryableError() bool { return false }

type (
	downloadKey     struct{}
	firstContactKey struct{}
)

// ForDownload marks requests whose answer is read as a stream. Their reader must resume one that breaks off.
func ForDownload(ctx context.Context) context.Context {
	return context.WithValue(ctx, downloadKey{}, true)
}

// ForFirstContact marks requests to an address that may be wrong, and so is soon given up.
func ForFirstContact(ctx context.Context) context.Context {
	return context.WithValue(ctx, firstContactKey{}, true)
}

type transport struct{ base http.RoundTripper }

// NewTransport is for a client whose own retries are off.
// Every write here is of a whole object or a numbered part, so repeating one is safe.
func NewTransport(base *http.Transport) http.RoundTripper {
	base = base.Clone()
	base.MaxIdleConnsPerHost, base.DisableCompression = 32, true
	return transport{base}
}

func (t transport) RoundTrip(request *http.Request) (_ *http.Response, err error) {
	content := bytes.NewBuffer(make([]byte, 0, max(request.ContentLength, 0)+bytes.MinRead))
	if request.Body != nil {
		_, err = content.ReadFrom(request.Body)
		if err = errors.Join(err, request.Body.Close()); err != nil {
			return nil, err
		}
	}
	ctx, began := request.Context(), time.Now()
	for attempt := 1; ; attempt++ {
		response, err := t.try(request, content.Bytes())
		if err == nil || ctx.Err() != nil {
			return response, err
		}
		patience := Patience()
		if network, ok := errors.AsType[*net.OpError](err); ok && network.Op == "dial" && ctx.Value(firstContactKey{}) != nil || isUntrusted(err) {
			patience /= 18 // the address is more likely wrong than down
		}
		if time.Since(began) > patience {
			return nil, &GaveUp{err, time.Since(began)}
		}
		if err := cmp.Or(awaitLimit(ctx, err), Pause(ctx, attempt)); err != nil {
			return nil, err
		}
	}
}

func isUntrusted(err error) bool { return errors.As(err, new(*tls.CertificateVerificationError)) }

// try gives an error for whatever is worth trying again. It reads any answer but a download whole, so that one that breaks off is such an error.
func (t transport) try(request *http.Request, content []byte) (*http.Response, error) {
	ctx, cancel := context.WithCancelCause(request.Context())
	watch := &watchdog{ctx: ctx, cancel: cancel, limit: Patience() / 3}
	watch.timer = time.AfterFunc(watch.limit, func() { cancel(errStalled) })
	request = request.Clone(ctx)
	request.Body, request.GetBody, request.ContentLength = nil, nil, int64(len(content))
	if len(content) > 0 {
		request.Body = io.NopCloser(sending{bytes.NewReader(content), watch})
	}
	response, err := t.base.RoundTrip(request)
	if err != nil {
		return nil, watch.end(err)
	}
	response.Body = receiving{response.Body, watch}
	if response.StatusCode < 300 && ctx.Value(downloadKey{}) != nil {
		watch.timer.Stop()
		return response, nil
	}
	answer, err := io.ReadAll(response.Body)
	if err = errors.Join(err, response.Body.Close()); err != nil {
		return nil, err
	}
	if isTransient(response.StatusCode, answer) {
		return nil, &refusal{response.Status, askedWait(response.Header)}
	}
	response.Body = io.NopCloser(bytes.NewReader(answer))
	return response, nil
}

func isTransient(status int, answer []byte) bool {
	switch status {
	case http.StatusRequestTimeout, http.StatusTooManyRequests:
		return true
	case http.StatusConflict, http.StatusBadRequest:
		// The first is S3's answer to a conditional write that met another one under way.
		return bytes.Contains(answer, []byte("<Code>ConditionalRequestConflict<")) || bytes.Contains(answer, []byte("<Code>RequestTimeout<"))
	}
	return status >= 500 && status != http.StatusNotImplemented
}

// A watchdog ends a request on which no byte has moved for some time.
type watchdog struct {
	ctx    context.Context
	cancel context.CancelCauseFunc
	timer  *time.Timer
	limit  time.Duration
}

// end stops the watch, and returns err or the reason behind it.
func (w *watchdog) end(err error) error {
	w.timer.Stop()
	if err != nil && w.ctx.Err() != nil {
		err = context.Cause(w.ctx)
	}
	w.cancel(nil)
	return err
}

type sending struct {
	io.Reader
	*watchdog
}

func (s sending) Read(p []byte) (int, error) {
	s.timer.Reset(s.limit)
	return s.Reader.Read(p)
}

type receiving struct {
	io.ReadCloser
	*watchdog
}

// Read is watched only while it waits, since its caller may take any time between two.
func (r receiving) Read(p []byte) (int, error) {
	r.timer.Reset(r.limit)
	n, err := r.ReadCloser.Read(p)
	r.timer.Stop()
	if err != nil && err != io.EOF {
		err = r.end(err)
	}
	return n, err
}

func (r receiving) Close() error { return r.end(r.ReadCloser.Close()) }
