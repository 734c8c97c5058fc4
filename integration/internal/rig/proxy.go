//go:build cloud || flink || dataflow

package rig

import (
	"bytes"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"
)

// A Request is one that a proxy has read whole.
type Request struct {
	*http.Request
	// Target is the path and query, unescaped.
	Target  string
	Content []byte
}

// Reads reports whether the request is for the bytes of an object whose key has the given part.
func (r Request) Reads(part string) bool {
	return r.Method == http.MethodGet && strings.Contains(r.URL.Path, part) && !strings.HasPrefix(r.URL.Path, "/storage/")
}

// Writes reports whether the request uploads or copies to a key that has the given part.
func (r Request) Writes(part string) bool {
	_, target, isCopy := strings.Cut(r.Target, "/rewriteTo/")
	if !isCopy {
		target = r.Target
	}
	return (r.Method == http.MethodPut || r.Method == http.MethodPost) && strings.Contains(target, part)
}

// Proxy returns a shell whose requests to the cloud go to handle, which may pass them on to server.
func (c *Cloud) Proxy(t *testing.T, handle func(w http.ResponseWriter, r Request, server http.Handler)) Shell {
	t.Helper()
	endpoint, err := url.Parse(c.Endpoint)
	Must(t, err)
	server := httputil.NewSingleHostReverseProxy(endpoint)
	server.ErrorLog = log.New(io.Discard, "", 0)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			panic(http.ErrAbortHandler)
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		query, _ := url.QueryUnescape(r.URL.RawQuery) // the clients escape it well
		handle(w, Request{r, r.URL.Path + "?" + query, body}, server)
	}))
	t.Cleanup(proxy.Close)
	return Shell{Env: []string{c.Variable + "=" + proxy.URL}}
}
