package transforms_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
	"google.golang.org/protobuf/proto"

	"github.com/recordmill/recordmill/internal/sources/kafka"
	"github.com/recordmill/recordmill/tfexample"
	"github.com/recordmill/recordmill/transforms"
)

const (
	guid     = "\x01\x00\x11\x22\x33\x44\x55\x66\x77\x88\x99\xaa\xbb\xcc\xdd\xee\xff"
	guidPath = "/schemas/guids/00112233-4455-6677-8899-aabbccddeeff"
	idRecord = `{"type": "record", "name": "e", "fields": [{"name": "id", "type": "long"}]}`
	// jsonSchema stands for any of that type.
	jsonSchema = "{}"
)

func framed(id byte, data string) string { return "\x00\x00\x00\x00" + string(id) + data }

// startRegistry serves schemas by path and query.
func startRegistry(t *testing.T, schemas map[string]string) *httptest.Server {
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		schema, isKnown := schemas[r.URL.RequestURI()]
		answer := map[string]any{"schema": schema}
		if !isKnown {
			answer = map[string]any{"error_code": 40403}
			w.WriteHeader(http.StatusNotFound)
		} else if schema == jsonSchema {
			answer["schemaType"] = "JSON"
		}
		_ = json.NewEncoder(w).Encode(answer)
	}))
	t.Cleanup(registry.Close)
	t.Setenv("SCHEMA_REGISTRY_URL", registry.URL)
	return registry
}

var keySchemas = map[string]string{
	"/schemas/ids/1?subject=events-key": `"string"`,
	"/schemas/ids/2?subject=events-key": `{"type": "long"}`,
	"/schemas/ids/3?subject=events-key": `"bytes"`,
	"/schemas/ids/4?subject=events-key": jsonSchema,
	"/schemas/ids/5?subject=events-key": `{"type": "record", "name": "k", "fields": [
		{"name": "weight", "type": "double"}, {"name": "user", "type": "string"}]}`,
	guidPath: `"string"`,
}

// message takes a header's name and value, if it has one.
func message(key, value string, header ...string) *kgo.Record {
	m := kgo.KeyStringRecord(key, value)
	if header != nil {
		m.Headers = []kgo.RecordHeader{{Key: header[0], Value: []byte(header[1])}}
	}
	return m
}

// wantColumn builds, and compares the values of a feature and the messages of the bad records.
func (p *topicProject) wantColumn(feature, want string, faults ...string) {
	p.t.Helper()
	result := p.build(transforms.Options{Append: true, MaxBadRecords: transforms.Allowance{Count: int64(len(faults))}})
	var got []any
	for _, record := range records[map[string]any](p.project)["train"] {
		got = append(got, record[feature])
	}
	if fmt.Sprint(got) != want || len(result.Examples) != len(faults) {
		p.t.Fatalf("got %v and %q, want %s and %q", got, result.Examples, want, faults)
	}
	for i, fault := range faults {
		if !strings.Contains(result.Examples[i], fault) {
			p.t.Fatalf("got %s, want %s", result.Examples[i], fault)
		}
	}
}

func TestAKeyIsDecodedByItsSchema(t *testing.T) {
	const withHalf = "\x00\x00\x00\x00\x00\x00\xe0\x3f"
	startRegistry(t, keySchemas)
	example := new(tfexample.Example)
	tfexample.Set(example, "id", 1)
	serialized, err := proto.Marshal(example)
	if err != nil {
		t.Fatal(err)
	}
	for name, value := range map[string]string{"JSON": `{"id": 1}`, "Example": string(serialized)} {
		t.Run(name, func(t *testing.T) {
			p := newTopicProject(t, "features: {id: int64, key: {dtype: string, from: _key}}")
			p.send(
				message(framed(1, "\x06ann"), value), message(framed(3, "raw"), value), message(framed(4, `"json"`), value),
				message("\x04id", value, "__key_schema_id", framed(1, "")),
				message("\x08guid", value, "__key_schema_id", guid),
				message("plain", value),
				message(framed(9, "\x06ann"), value), message(framed(1, "\x08ann"), value), message(framed(4, `"js`), value),
				message("\x04id", value, "__key_schema_id", "\x02"),
			)
			p.wantColumn("key", "[ann raw json id guid plain]",
				"offset 6: the key has the schema 9: the registry has none of that id; for a key's bytes as they are, read _raw_key",
				"offset 7: the key does not fit the Avro schema 1",
				"offset 8: the key has the JSON schema 4, and is not JSON",
				"offset 9: the header __key_schema_id holds neither")

			p = newTopicProject(t, "features: {id: int64, key: {dtype: int64, from: _key}}")
			p.send(message(framed(2, "\xd8\x04"), value), message(framed(4, "-7"), value))
			p.wantColumn("key", "[300 -7]")

			p = newTopicProject(t, "features: {id: int64, user: {dtype: string, from: [_key, user]}}")
			p.send(message(framed(5, withHalf+"\x04bo"), value), message(framed(4, `{"user": "cy", "tags": []}`), value))
			p.wantColumn("user", "[bo cy]")
		})
	}
}

func TestAKeyThatIsNotDecodedIsPlainRawOrUnread(t *testing.T) {
	t.Setenv("SCHEMA_REGISTRY_URL", "")
	long, inFrame := message("\x00\x00\x00\x00\x00\x00\x01\x2c", `{"id": 0}`), message(framed(1, "\x06ann"), `{"id": 1}`)
	const sizes = "features: {id: int64, key: {dtype: bytes, from: FIELD, store: false}, size: {dtype: int64, value: size(key)}}"

	p := newTopicProject(t, strings.Replace(sizes, "FIELD", "_key", 1))
	p.send(long, inFrame)
	p.wantColumn("size", "[8]", "offset 1: the key has the schema 1, in Confluent's frame; give the registry's URL")

	p.spec = strings.Replace(p.spec, "_key", "_raw_key", 1)
	p.out += "-raw"
	p.wantColumn("size", "[8 9]")

	p.spec = "name: ids\ninput: {paths: '" + p.path + "'}\n" + idFeature
	p.out += "-unread"
	p.wantColumn("id", "[0 1]")
}

func TestARegistryThatIsDownMakesNoKeyBad(t *testing.T) {
	startRegistry(t, keySchemas).Close()
	p := newTopicProject(t, "features: {key: {dtype: string, from: _key}}")
	p.send(message(framed(1, "\x06ann"), "{}"))
	_, err := p.try(p.ctx, transforms.Options{Append: true, MaxBadRecords: transforms.Allowance{Count: -1}})
	if !kafka.IsTransient(err) {
		t.Errorf("got %v", err)
	}
}

func TestAValuesSchemaIsFoundByHeaderAndSubject(t *testing.T) {
	startRegistry(t, map[string]string{
		"/schemas/ids/1?subject=events-value": idRecord,
		// Without the subject, a registry answers from its default context.
		"/schemas/ids/1":                      `{"type": "record", "name": "e", "fields": [{"name": "other", "type": "long"}]}`,
		"/schemas/ids/2":                      idRecord,
		"/schemas/ids/3?subject=events-value": jsonSchema,
		guidPath:                              idRecord,
	})
	const header = "__value_schema_id"
	p := newTopicProject(t, idFeature)
	p.send(
		// The first bytes of these two are those of a frame and of an Example.
		message("", "\x00", header, guid), message("", "\x12", header, framed(1, "")),
		message("", framed(1, "\x02")), message("", framed(2, "\x04")), message("", guid+"\x06"),
		message("", `{"id": 4}`, header, framed(3, "")),
		message("", "\x02", header, guid[:16]+"\x00"),
	)
	p.wantColumn("id", "[0 9 1 2 3 4]",
		"offset 6: the value has the schema 00112233-4455-6677-8899-aabbccddee00: the registry has none")
}
