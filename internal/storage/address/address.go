// Package address reads a path that names a Kafka topic. It stands apart so that reading a spec links no client.
package address

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/recordmill/recordmill/internal/support/display"
)

const scheme = "kafka://"

var pattern = regexp.MustCompile(`^([\w.:\[\]-]+(?:,[\w.:\[\]-]+)*)/([\w.-]+)$`)

// An Address is a topic, and some brokers of its cluster.
type Address struct {
	Brokers []string
	Topic   string
}

// IsTopic reports whether a path is meant as one.
func IsTopic(path string) bool { return strings.HasPrefix(path, scheme) }

// Parse reads kafka://BROKER[,BROKER]/TOPIC.
func Parse(path string) (Address, error) {
	parts := pattern.FindStringSubmatch(strings.TrimPrefix(path, scheme))
	if strings.Contains(path, "@") {
		return Address{}, errors.New("a kafka:// path takes no user or password; set KAFKA_USERNAME and KAFKA_PASSWORD")
	} else if parts == nil {
		return Address{}, fmt.Errorf("%s: want kafka://BROKER[,BROKER]/TOPIC", display.Escape(path))
	}
	return Address{strings.Split(parts[1], ","), parts[2]}, nil
}

func (a Address) String() string { return scheme + strings.Join(a.Brokers, ",") + "/" + a.Topic }
