package transforms_test

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"google.golang.org/protobuf/proto"

	"github.com/recordmill/recordmill/internal/sources/kafka"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/tfexample"
	"github.com/recordmill/recordmill/transforms"
)

// A topicProject reads the topic "events", which begins with two partitions.
type topicProject struct {
	*project
	cluster  *kfake.Cluster
	producer *kgo.Client
	path     string
	cleanup  func(func())
}

var appending = transforms.Options{Append: true}

func newTopicProject(t *testing.T, rest string, options ...kfake.Opt) *topicProject {
	p := &topicProject{project: newProject(t, ""), cluster: kfake.MustCluster(append(options, kfake.NumBrokers(2), kfake.SeedTopics(2, "events"))...), cleanup: t.Cleanup}
	t.Cleanup(p.cluster.Close)
	p.path = "kafka://" + strings.Join(p.cluster.ListenAddrs(), ",") + "/events"
	p.spec, p.producer = "name: ids\ninput:\n  paths: "+p.path+"\n"+rest, p.connect()
	return p
}

const idFeature = "features: {id: int64}\n"

func (p *topicProject) connect(options ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(append(options, kgo.SeedBrokers(p.cluster.ListenAddrs()...), kgo.DefaultProduceTopic("events"), kgo.RecordPartitioner(kgo.ManualPartitioner()))...)
	p.check(err)
	p.cleanup(client.Close)
	return client
}

func (p *topicProject) send(records ...*kgo.Record) {
	p.t.Helper()
	p.check(p.producer.ProduceSync(p.ctx, records...).FirstErr())
}

func idMessages(partition int32, from, to int) (records []*kgo.Record) {
	for line := range strings.Lines(idLines(from, to)) {
		records = append(records, &kgo.Record{Partition: partition, Key: []byte(line), Value: []byte(line)})
	}
	return records
}

func (p *topicProject) has(want ...[]int64) {
	p.t.Helper()
	if got := p.ids("train"); !slices.Equal(got, slices.Concat(want...)) {
		p.t.Fatalf("got the ids %v, want %v", got, want)
	}
}

func TestATopicIsAppendedOnceByPartitionAndOffset(t *testing.T) {
	for _, runner := range runners {
		p, options := newTopicProject(t, idFeature), transforms.Options{Append: true, Runner: runner, RangeSize: 7 * 256}
		p.fails(transforms.Options{}, "needs --append or --watch")
		p.send(slices.Concat(idMessages(1, 30, 50), idMessages(0, 0, 30))...)
		if result := p.build(options); result.Ranges != 8 || *result.Lag != 0 {
			t.Errorf("got %+v", result)
		}
		if result := p.build(options); result.Status != transforms.UpToDate {
			t.Errorf("got %+v", result)
		}
		grow := kmsg.NewPtrCreatePartitionsRequest()
		grow.Topics = []kmsg.CreatePartitionsRequestTopic{{Topic: "events", Count: 3}}
		_, err := grow.RequestWith(p.ctx, p.producer)
		p.check(err)
		p.producer = p.connect()
		p.send(slices.Concat(idMessages(2, 55, 60), idMessages(0, 50, 55), []*kgo.Record{{Key: []byte("gone")}})...)
		result := p.build(options)
		if topics := result.Manifest.Topics; result.Tombstones != 1 || result.Read != 10 || !slices.Equal(topics[0].NextOffsets, []int64{36, 20, 5}) || result.Manifest.Inputs != nil {
			t.Errorf("got %+v with %+v", result, result.Manifest)
		}
		p.has(idRange(0, 60))
	}
}

func TestATopicMayBeOneOfSeveralSources(t *testing.T) {
	for _, runner := range runners {
		p, options := newTopicProject(t, idFeature), transforms.Options{Append: true, Runner: runner}
		p.send(idMessages(0, 0, 3)...)
		p.build(options)
		// The topic goes on where it was, and a second source reads it from its start.
		p.write("more.jsonl", idLines(10, 12))
		p.spec = "name: ids\ninput:\n  sources:\n    live: " + p.path + "\n    files: data/more.jsonl\n" +
			"    first: {paths: '" + p.path + "', keep: {first: id == 0}}\n" + idFeature
		p.send(idMessages(0, 3, 5)...)
		result := p.build(options)
		if s := result.Sources; s["live"].Records != 2 || s["files"].Records != 2 || s["first"].Read != 5 {
			t.Errorf("got %+v, %+v and %+v", s["live"], s["files"], s["first"])
		}
		p.has(idRange(0, 3), idRange(10, 12), idRange(3, 5), idRange(0, 1))
		if result := p.build(options); result.Status != transforms.UpToDate {
			t.Errorf("got %+v", result)
		}
	}
}

func TestOnlyCommittedMessagesAreRead(t *testing.T) {
	p := newTopicProject(t, idFeature)
	p.producer = p.connect(kgo.TransactionalID("t"))
	options := transforms.Options{Append: true, RangeSize: 4 * 256}
	for i, end := range []kgo.TransactionEndTry{kgo.TryAbort, kgo.TryCommit, kgo.TryAbort} {
		p.check(p.producer.BeginTransaction())
		p.send(idMessages(0, 10*i, 10*i+10)...)
		p.check(p.producer.EndTransaction(p.ctx, end))
	}
	p.check(p.producer.BeginTransaction())
	p.send(idMessages(0, 30, 40)...)
	p.build(options)
	p.has(idRange(10, 20))
	p.check(p.producer.EndTransaction(p.ctx, kgo.TryCommit))
	p.build(options)
	p.has(idRange(10, 20), idRange(30, 40))
}

func TestCompactedGapsAreNoError(t *testing.T) {
	p := newTopicProject(t, idFeature)
	p.check(p.cluster.DeleteTopic("events"))
	p.check(p.cluster.CreateTopic("events", 1, map[string]string{"cleanup.policy": "compact"}))
	for _, ids := range [][2]int{{0, 20}, {2, 19}, {20, 21}} {
		p.send(idMessages(0, ids[0], ids[1])...)
	}
	p.cluster.Compact()
	p.build(transforms.Options{Append: true, RangeSize: 3 * 256})
	p.has(idRange(0, 2), idRange(19, 20), idRange(2, 19), idRange(20, 21))
}

func TestLostMessagesStopTheBuildUntilTheyAreSkipped(t *testing.T) {
	p, skipping := newTopicProject(t, idFeature), transforms.Options{Append: true, SkipLost: true}
	p.send(idMessages(1, 0, 5)...)
	p.build(appending)
	p.send(idMessages(1, 5, 8)...)
	p.send(idMessages(1, 8, 10)...)
	p.check(p.cluster.DeleteRecords("events", 1, 8))
	p.fails(appending, "topic events, partition 1: the offsets 5 to 7 (3 messages) were removed before they were read\nnothing was published; --skip_lost")
	p.build(skipping)

	p.check(p.cluster.DeleteTopic("events"))
	p.check(p.cluster.CreateTopic("events", 2, nil))
	p.producer = p.connect()
	p.send(idMessages(1, 10, 30)...)
	p.fails(appending, "the topic events was deleted and made again")
	if lost := p.build(skipping).Manifest.Topics[0].Lost; len(lost) != 2 {
		t.Errorf("the manifest records %q", lost)
	}
	p.has(idRange(0, 5), idRange(8, 30))
}

// A boaster compresses any batch to a zstd frame that claims to hold 1.5 GiB.
type boaster struct{}

func (boaster) Compress(*bytes.Buffer, []byte, ...kgo.CompressFlag) ([]byte, kgo.CompressionCodecType) {
	return []byte("\x28\xb5\x2f\xfd\x80\x00\x00\x00\x00\x60\x01\x00\x00"), kgo.CodecZstd
}

func TestABatchThatDecompressesPastTheLimitIsRefused(t *testing.T) {
	p := newTopicProject(t, idFeature)
	p.send(idMessages(1, 0, 5)...)
	p.producer = p.connect(kgo.WithCompressor(boaster{}))
	p.send(idMessages(1, 5, 6)...)
	p.fails(appending, "partition 1: the batch of the offsets 5 to 5 takes more than 1.0 GiB")
}

func TestWhereATopicStarts(t *testing.T) {
	p, noon := newTopicProject(t, idFeature), time.Now().Truncate(time.Hour)
	for i, message := range idMessages(0, 0, 6) {
		message.Timestamp = noon.Add(time.Duration(i-4) * time.Second)
		p.send(message)
	}
	p.build(transforms.Options{Append: true, StartTime: noon})
	p.has(idRange(4, 6))

	// A scheduler gives the flag every time, and what comes between two runs must not be lost.
	latest := transforms.Options{Append: true, StartAtLatest: true}
	p.out += "-latest"
	if result := p.build(latest); result.Status != transforms.Built || result.Records != 0 {
		t.Errorf("got %+v", result)
	}
	p.send(idMessages(1, 6, 9)...)
	p.build(latest)
	p.has(idRange(6, 9))
}

func TestEveryEncodingHasTheFieldsOfItsMessage(t *testing.T) {
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answer := map[string]map[string]any{
			"/schemas/ids/1": {"schema": `{"type": "record", "name": "e", "fields": [{"name": "other", "type": "string"}, {"name": "id", "type": "long"}]}`},
			"/schemas/ids/2": {"schema": "{}", "schemaType": "JSON"},
		}[r.URL.Path]
		if answer == nil {
			answer = map[string]any{"error_code": 40403}
			w.WriteHeader(http.StatusNotFound)
		}
		_ = json.NewEncoder(w).Encode(answer)
	}))
	defer registry.Close()
	p := newTopicProject(t, "  schema_registry: "+registry.URL+`
features: {id: int64, key: {dtype: string, from: _key}, place: {dtype: int64, value: _offset + 100 * partition}, _offset: {dtype: int64, store: false},
  partition: {dtype: int64, from: _partition}, ms: {dtype: int64, from: _timestamp}, source: {dtype: string, from: [_headers, source]}}`)
	example := new(tfexample.Example)
	tfexample.Set(example, "id", 2)
	serialized, err := proto.Marshal(example)
	p.check(err)
	for _, value := range []string{
		"\n{\"id\": 0}", "\x00\x00\x00\x00\x01\x02x\x02", string(serialized), "\x00\x00\x00\x00\x02{\"id\": 3}",
		`{"id": 4`, "\x00\x00\x00\x00\x09\x02", "\x00\x00\x00\x00\x01\x7e", "",
	} {
		p.send(&kgo.Record{Partition: 1, Key: []byte("k"), Value: []byte(value), Timestamp: time.UnixMilli(1234), Headers: []kgo.RecordHeader{
			{Key: "source", Value: []byte("first")}, {Key: "source", Value: []byte("web")},
		}})
	}
	p.fails(appending, "topic events, partition 1: offset 4: ")
	result := p.build(transforms.Options{Append: true, MaxBadRecords: transforms.Allowance{Count: 4}})
	for i, want := range []string{"offset 4: invalid JSON", "offset 5: the value has the schema 9: the registry has none", "offset 6: the value does not fit the Avro schema 1", "offset 7"} {
		if !strings.Contains(result.Examples[i], want) {
			t.Errorf("got %s, want %s", result.Examples[i], want)
		}
	}
	got := records[map[string]any](p.project)["train"]
	for i := range 4 {
		if want := map[string]any{"id": float64(i), "key": "k", "place": float64(100 + i), "partition": 1.0, "ms": 1234.0, "source": "web"}; !reflect.DeepEqual(got[i], want) {
			t.Errorf("got %v, want %v", got[i], want)
		}
	}

	registry.Close()
	if _, err := p.try(p.ctx, transforms.Options{Append: true, Force: true, MaxBadRecords: transforms.Allowance{Count: -1}}); !kafka.IsTransient(err) {
		t.Errorf("a registry that is down must not make bad records: %v", err)
	}
}

func TestTLSAndSASL(t *testing.T) {
	certified := httptest.NewTLSServer(nil)
	defer certified.Close()
	p := newTopicProject(t, idFeature, kfake.TLS(&tls.Config{Certificates: certified.TLS.Certificates}), kfake.EnableSASL(),
		kfake.Superuser("PLAIN", "u", "hunter2"), kfake.Superuser("SCRAM-SHA-256", "u", "hunter2"), kfake.Superuser("SCRAM-SHA-512", "u", "hunter2"))
	p.producer = p.connect(kgo.DialTLSConfig(certified.Client().Transport.(*http.Transport).TLSClientConfig), kgo.SASL(plain.Auth{User: "u", Pass: "hunter2"}.AsMechanism()))
	authority := filepath.Join(p.dir, "ca.pem")
	p.check(os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certified.Certificate().Raw}), 0o666))
	t.Setenv("KAFKA_TLS", "true")
	p.fails(appending, "KAFKA_CA_FILE names the authority")
	t.Setenv("KAFKA_CA_FILE", authority)
	t.Setenv("KAFKA_USERNAME", "u")
	t.Setenv("KAFKA_PASSWORD", "hunter2")
	for i, mechanism := range []string{"PLAIN", "SCRAM-SHA-256", "scram-sha-512"} {
		t.Setenv("KAFKA_SASL_MECHANISM", mechanism)
		p.send(idMessages(0, i, i+1)...)
		p.build(appending)
	}
	p.has(idRange(0, 3))
	if all := fmt.Sprint(p.files()); strings.Contains(all, "hunter2") {
		t.Error("the dataset holds the password")
	}
	t.Setenv("KAFKA_PASSWORD", "wrong")
	p.fails(appending, "SASL")
}

func TestAReadFollowsItsLeaderAndResumes(t *testing.T) {
	p, options := newTopicProject(t, idFeature), transforms.Options{Append: true, RangeSize: 10 * 256, Threads: 1}
	p.send(idMessages(0, 0, 25)...)
	ctx, stop := context.WithCancel(p.ctx)
	defer stop()
	receipts := 0
	_, err := p.try(storage.WithInterceptor(ctx, func(op, path string) error {
		if op == "create" && strings.Contains(path, "/receipts/") {
			if receipts++; receipts == 3 {
				stop()
			}
		}
		return ctx.Err()
	}), options)
	if err == nil {
		t.Fatal("the build was not stopped")
	}
	p.send(idMessages(0, 25, 40)...)
	p.cluster.ControlKey(int16(kmsg.Fetch), func(request kmsg.Request) (kmsg.Response, error, bool) {
		response := request.ResponseKind().(*kmsg.FetchResponse)
		response.Topics = []kmsg.FetchResponseTopic{{Partitions: []kmsg.FetchResponseTopicPartition{{ErrorCode: kerr.NotLeaderForPartition.Code}}}}
		return response, nil, true
	})
	if result := p.build(options); result.ReusedRanges != 2 {
		t.Errorf("%d of %d ranges were reused", result.ReusedRanges, result.Ranges)
	}
	p.has(idRange(0, 40))
}

func TestAWatchFixesItsStartBeforeItWaitsForFiles(t *testing.T) {
	p := newTopicProject(t, "")
	p.spec = "name: ids\ninput: {paths: [data, '" + p.path + "']}\nexpect: {min_records: 5}\n" + idFeature
	p.write("a.jsonl", idLines(0, 2))
	watching := transforms.Options{Append: true, StartAtLatest: true, Ready: func(string, string) bool { return true }}
	p.build(watching)
	p.send(idMessages(0, 2, 5)...)
	p.build(watching)
	p.has(idRange(0, 5))
}

func TestMessagesWaitForAShardAndForTheGate(t *testing.T) {
	p := newTopicProject(t, idFeature+"output: {shard_size: 600}\nexpect: {min_records: 5}")
	watching := transforms.Options{Append: true, AwaitsShard: true, Ready: func(string, string) bool { return true }}
	for _, step := range []struct {
		from, to int
		status   transforms.Status
		lag      int64
	}{{0, 4, transforms.UpToDate, 4}, {4, 5, transforms.Built, 0}, {5, 15, transforms.UpToDate, 10}, {15, 30, transforms.Appended, 0}} {
		p.send(idMessages(0, step.from, step.to)...)
		if result := p.build(watching); result.Status != step.status || *result.Lag != step.lag {
			t.Fatalf("up to %d: got %s with a lag of %d", step.to, result.Status, *result.Lag)
		}
	}
	p.send(idMessages(0, 30, 32)...)
	p.fails(appending, "expect.min_records")
	p.send(idMessages(0, 32, 35)...)
	p.build(appending)
	p.has(idRange(0, 35))
}
