//go:build cloud || flink || dataflow || prism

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
	"sync"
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

// A Gate stops a process at a chosen request to a cloud: that one and all later ones wait until Open.
type Gate struct {
	Shell
	// Reached is closed at the chosen request.
	Reached chan struct{}
	Open    func()
}

// Gate returns a gate that closes at the first request that matches.
func (c *Cloud) Gate(t *testing.T, matches func(Request) bool) *Gate {
	t.Helper()
	opened := make(chan struct{})
	g := &Gate{Reached: make(chan struct{}), Open: sync.OnceFunc(func() { close(opened) })}
	reach := sync.OnceFunc(func() { close(g.Reached) })
	g.Shell = c.Proxy(t, func(w http.ResponseWriter, r Request, server http.Handler) {
		if matches(r) {
			reach()
		}
		select {
		case <-g.Reached:
			select {
			case <-opened:
			case <-r.Context().Done():
				return
			}
		default:
		}
		server.ServeHTTP(w, r.Request)
	})
	t.Cleanup(g.Open)
	return g
}
