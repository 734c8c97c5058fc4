//go:build cloud || flink || dataflow || release || kafka || prism

// Package rig is what the integration tests share: the binary, sample data, and servers on loopback.
package rig

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
)

// AccessKey and SecretKey are the only AWS credentials that the tests' processes have.
const AccessKey, SecretKey = "test-access-key", "test-secret-key"

// AccessToken is what the mock metadata server hands out.
const AccessToken = "test-access-token"

// A Service starts something that all of a package's tests use, with dir for its files.
type Service func(dir string) (stop func(), err error)

// Main runs a package's tests in an environment that leads every cloud client, in
// this process and its children, to loopback. A request for any other host fails the run.
func Main(m *testing.M, services ...Service) {
	if err := run(m, services); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(m *testing.M, services []Service) error {
	if os.Getenv("RECORDMILL") == "" {
		return errors.New("RECORDMILL must name the binary; run these tests through make")
	}
	dir, err := os.MkdirTemp("", "recordmill-integration")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	var stray atomic.Value
	fence := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		stray.Store(r.Host)
		w.WriteHeader(http.StatusForbidden)
	}))
	defer fence.Close()
	metadata := httptest.NewServer(http.HandlerFunc(serveMetadata))
	defer metadata.Close()
	if err := isolate(dir, fence.URL, metadata.Listener.Addr().String()); err != nil {
		return err
	}
	for _, start := range services {
		stop, err := start(dir)
		if err != nil {
			return err
		}
		defer stop()
	}
	code := m.Run()
	if host := stray.Load(); host != nil {
		return fmt.Errorf("a request was meant for %s, or for a server that no test started", host)
	} else if code != 0 {
		return errors.New("tests failed")
	}
	return nil
}

func isolate(home, fence, metadata string) (err error) {
	for _, pair := range os.Environ() {
		name, _, _ := strings.Cut(pair, "=")
		for _, prefix := range []string{"AWS_", "GOOGLE_", "GCE_", "CLOUDSDK_"} {
			if strings.HasPrefix(name, prefix) {
				err = errors.Join(err, os.Unsetenv(name))
			}
		}
	}
	for name, value := range map[string]string{
		"HOME":                         home,
		"TMPDIR":                       home,
		"HTTP_PROXY":                   fence,
		"HTTPS_PROXY":                  fence,
		"NO_PROXY":                     "localhost,127.0.0.1",
		"STORAGE_EMULATOR_HOST":        fence,
		"GCE_METADATA_HOST":            metadata,
		"NO_GCE_CHECK":                 "true",
		"GOOGLE_CLOUD_UNIVERSE_DOMAIN": "googleapis.com",
		"AWS_EC2_METADATA_DISABLED":    "true",
		"AWS_ENDPOINT_URL":             fence,
		"AWS_ACCESS_KEY_ID":            AccessKey,
		"AWS_SECRET_ACCESS_KEY":        SecretKey,
	} {
		err = errors.Join(err, os.Setenv(name, value))
	}
	return err
}

func serveMetadata(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Metadata-Flavor", "Google")
	if !strings.HasSuffix(r.URL.Path, "/token") {
		http.NotFound(w, r)
		return
	}
	_, _ = fmt.Fprintf(w, `{"access_token": %q, "expires_in": 3600, "token_type": "Bearer"}`, AccessToken)
}

// FreePorts returns loopback ports that nothing listens on.
func FreePorts(count int) (ports []int, err error) {
	for range count {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		defer func() { _ = listener.Close() }()
		ports = append(ports, listener.Addr().(*net.TCPAddr).Port)
	}
	return ports, nil
}

// Must ends the test at an error.
func Must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
