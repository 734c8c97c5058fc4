//go:build kafka

// Package kafka tests builds against a real broker.
package kafka

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/recordmill/recordmill/integration/internal/rig"
)

func TestMain(m *testing.M) { rig.Main(m, startBroker) }

var (
	// broker is its address, and logs the folder of its partitions.
	broker, logs string
	// restartBroker kills it, calls meanwhile, and starts it again.
	restartBroker func(meanwhile func()) error
)

func java(args ...string) *exec.Cmd {
	return exec.Command("java", append([]string{"-Xmx1g", "-XX:TieredStopAtLevel=1", "-cp", filepath.Join(os.Getenv("KAFKA_JARS"), "*")}, args...)...)
}

func startBroker(dir string) (func(), error) {
	ports, portsErr := rig.FreePorts(2)
	template, err := os.ReadFile("server.properties")
	if err = cmp.Or(portsErr, err); err != nil {
		return nil, err
	}
	broker = fmt.Sprint("127.0.0.1:", ports[0])
	logs = filepath.Join(dir, "logs")
	settings, filled := filepath.Join(dir, "server.properties"), map[string]any{"port": ports[0], "controller": ports[1], "data": logs}
	if err := os.WriteFile(settings, []byte(os.Expand(string(template), func(name string) string { return fmt.Sprint(filled[name]) })), 0o666); err != nil {
		return nil, err
	}
	if log, err := java("kafka.tools.StorageTool", "format", "--cluster-id=cmVjb3JkbWlsbC10ZXN0cw", "--config="+settings).CombinedOutput(); err != nil {
		return nil, fmt.Errorf("%w\n%s", err, log)
	}
	stop := func() {}
	restartBroker = func(meanwhile func()) error {
		stop()
		meanwhile()
		client, err := kgo.NewClient(kgo.SeedBrokers(broker))
		if err != nil {
			return err
		}
		defer client.Close()
		started, err := rig.StartServer(dir, java("kafka.Kafka", settings), func() error { return client.Ping(context.Background()) })
		if err == nil {
			stop = started
		}
		return err
	}
	return func() { stop() }, restartBroker(func() {})
}
