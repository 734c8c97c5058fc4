//go:build prism

// Package prism starts Beam's Prism for tests. It listens on every interface and runs commands
// for anyone, so make test-prism runs those tests in a network namespace that has only loopback.
package prism

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"sync"
	"testing"

	beamprism "github.com/apache/beam/sdks/v2/go/pkg/beam/runners/prism"
)

// Endpoint returns the address of a job server that lasts as long as the process.
// The test fails, and nothing starts, if the process has any interface but loopback.
func Endpoint(t *testing.T) string {
	t.Helper()
	endpoint, err := startOnce()
	if err != nil {
		t.Fatal(err)
	}
	return endpoint
}

var startOnce = sync.OnceValues(start)

func start() (endpoint string, _ error) {
	interfaces, err := net.Interfaces()
	if err != nil {
		return "", err
	}
	if err := checkInterfaces(interfaces); err != nil {
		return "", err
	}
	slog.SetDefault(slog.New(slog.DiscardHandler))
	// The namespace is this process's own, so the port is free.
	const port = 8073
	_, err = beamprism.CreateJobServer(context.Background(), beamprism.Options{Port: port})
	return fmt.Sprint("127.0.0.1:", port), err
}

func checkInterfaces(interfaces []net.Interface) error {
	for _, found := range interfaces {
		if found.Flags&net.FlagLoopback == 0 {
			return fmt.Errorf("the interface %s would open Prism to others; run make test-prism", found.Name)
		}
	}
	return nil
}
