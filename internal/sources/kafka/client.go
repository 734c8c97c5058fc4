// Package kafka lists the offsets of a topic, and reads the committed messages between two of them.
// It joins no consumer group, and stores nothing on a broker.
package kafka

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/recordmill/recordmill/internal/storage/address"
	"github.com/recordmill/recordmill/internal/support/display"
)

// An Error comes from a broker or a schema registry, and is no fault of a message.
type Error struct {
	// Server is the topic's path or the registry's URL.
	Server string
	Err    error
	// IsTransient says that trying again later may succeed.
	IsTransient bool
}

func (e *Error) Error() string { return display.Escape(e.Server + ": " + e.Err.Error()) }

func (e *Error) Unwrap() error { return e.Err }

// IsTransient reports whether an error is one of Kafka's that waiting may mend.
func IsTransient(err error) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && failure.IsTransient
}

// A client talks to the brokers about one topic.
type client struct {
	*kgo.Client
	address.Address
}

// mostBatchBytes bounds a batch of messages, both as it is stored and once it is decompressed.
const mostBatchBytes = 1 << 30

func connect(to address.Address) (*client, error) {
	options, err := securityOptions()
	c := &client{Address: to}
	if err == nil {
		c.Client, err = kgo.NewClient(append(options, kgo.SeedBrokers(to.Brokers...), kgo.ClientID("recordmill"),
			kgo.RequestRetries(0), kgo.DisableClientMetrics(), kgo.BrokerMaxReadBytes(mostBatchBytes), kgo.MaxDecompressBatchBytes(mostBatchBytes))...)
	}
	if err != nil {
		return nil, &Error{Server: to.String(), Err: err}
	}
	return c, nil
}

// securityOptions come from the environment, so that no spec, plan or manifest holds a secret.
func securityOptions() (options []kgo.Opt, err error) {
	user, password := os.Getenv("KAFKA_USERNAME"), os.Getenv("KAFKA_PASSWORD")
	switch mechanism := strings.ToUpper(os.Getenv("KAFKA_SASL_MECHANISM")); {
	case mechanism == "" && user == "":
	case mechanism == "PLAIN":
		options = append(options, kgo.SASL(plain.Auth{User: user, Pass: password}.AsMechanism()))
	case mechanism == "SCRAM-SHA-256":
		options = append(options, kgo.SASL(scram.Auth{User: user, Pass: password}.AsSha256Mechanism()))
	case mechanism == "SCRAM-SHA-512":
		options = append(options, kgo.SASL(scram.Auth{User: user, Pass: password}.AsSha512Mechanism()))
	default:
		return nil, errors.New("KAFKA_SASL_MECHANISM must be PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512")
	}
	authorities := os.Getenv("KAFKA_CA_FILE")
	isOn, err := strconv.ParseBool(cmp.Or(os.Getenv("KAFKA_TLS"), strconv.FormatBool(authorities != "")))
	if err != nil {
		return nil, errors.New("KAFKA_TLS must be true or false")
	} else if !isOn {
		return options, nil
	}
	config := new(tls.Config)
	if authorities != "" {
		certificates, err := os.ReadFile(authorities)
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(certificates) {
			return nil, fmt.Errorf("KAFKA_CA_FILE: %w", cmp.Or(err, errors.New("it holds no PEM certificate")))
		}
	}
	return append(options, kgo.DialTLSConfig(config)), nil
}

// errBehind means that a new leader does not yet serve offsets that are already committed.
var errBehind = errors.New("the broker does not serve messages that it has listed")

func mayPass(err error) bool {
	return kerr.IsRetriable(err) || kgo.IsRetryableBrokerErr(err) || errors.Is(err, errBehind) || errors.Is(err, io.EOF) ||
		errors.As(err, new(net.Error)) || errors.As(err, new(*kgo.ErrFirstReadEOF))
}

// retry tries again for some time while the error is one that may pass.
func (c *client) retry(ctx context.Context, patience time.Duration, try func() error) error {
	for began, pause := time.Now(), 20*time.Millisecond; ; pause = min(2*pause, time.Second) {
		err := try()
		switch {
		case err == nil || ctx.Err() != nil:
			return ctx.Err()
		case !mayPass(err), time.Since(began) > patience:
			return c.explain(err)
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
	}
}

func (c *client) explain(err error) error {
	failure := &Error{Server: c.String(), Err: err, IsTransient: mayPass(err)}
	var tooLarge *kgo.ErrDecompressTooLarge
	switch {
	case errors.As(err, &tooLarge):
		failure.Err = fmt.Errorf("partition %d: the batch of the offsets %d to %d takes more than %s once it is decompressed",
			tooLarge.Partition, tooLarge.Offset, tooLarge.NextOffset-1, display.Bytes(mostBatchBytes))
	case errors.Is(err, kerr.UnknownTopicOrPartition):
		failure.Err = errors.New("there is no such topic")
	case errors.Is(err, kerr.OffsetOutOfRange), errors.Is(err, kerr.UnknownTopicID):
		failure.Err, failure.IsTransient = errors.New("messages were removed while they were being read; the next run says which"), true
	case errors.Is(err, io.EOF), errors.As(err, new(*kgo.ErrFirstReadEOF)):
		failure.Err = errors.New("the broker closed the connection; if it is up, check KAFKA_TLS, KAFKA_SASL_MECHANISM, KAFKA_USERNAME and KAFKA_PASSWORD")
	case errors.As(err, new(*tls.CertificateVerificationError)):
		failure.Err = fmt.Errorf("%w; KAFKA_CA_FILE names the authority to trust", err)
	}
	return failure
}
