package messages

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/recordmill/recordmill/internal/sources/internal/avro"
	"github.com/recordmill/recordmill/internal/sources/kafka"
	"github.com/recordmill/recordmill/internal/support/display"
)

const registryAdvice = "give the registry's URL in input.schema_registry or SCHEMA_REGISTRY_URL"

// A registry gives schemas by number, as Confluent's does.
type registry struct {
	ctx   context.Context
	url   string
	wants func(...string) bool
	// schemas holds a function for each number, which asks once.
	schemas sync.Map
}

// A schema is one of Avro or else of JSON, unless it is unusable.
type schema struct {
	avro     *avro.Schema
	unusable error
}

func newRegistry(ctx context.Context, url string, wants func(...string) bool) *registry {
	return &registry{ctx: ctx, url: strings.TrimSuffix(cmp.Or(url, os.Getenv("SCHEMA_REGISTRY_URL")), "/"), wants: wants}
}

// find fails only if the registry does. A schema that it lacks makes a bad record.
func (r *registry) find(id uint32) (schema, error) {
	known, ok := r.schemas.Load(id)
	if !ok {
		known, _ = r.schemas.LoadOrStore(id, sync.OnceValues(func() (schema, error) { return r.ask(id) }))
	}
	return known.(func() (schema, error))()
}

func (r *registry) ask(id uint32) (s schema, err error) {
	if r.url == "" {
		return schema{unusable: errors.New("the value begins with a zero, as Avro does; " + registryAdvice)}, nil
	}
	var answer struct {
		Schema, SchemaType string
		References         []any
		ErrorCode          int `json:"error_code"`
	}
	const noSuchSchema = 40403
	status, err := r.get(fmt.Sprint("/schemas/ids/", id), &answer)
	switch {
	case answer.ErrorCode == noSuchSchema:
		s.unusable = errors.New("the registry has none of that number")
	case err != nil:
		return s, &kafka.Error{Server: "the schema registry", Err: err, IsTransient: status == 0 || status >= 500 || status == http.StatusTooManyRequests}
	case answer.SchemaType == "JSON":
	case cmp.Or(answer.SchemaType, "AVRO") != "AVRO":
		s.unusable = fmt.Errorf("it is of the type %s, and only Avro and JSON are read", display.Quote(answer.SchemaType))
	case len(answer.References) > 0:
		s.unusable = errors.New("it refers to other schemas, which is not supported")
	default:
		s.avro, s.unusable = avro.ParseSchema([]byte(answer.Schema), r.wants)
	}
	if s.unusable != nil {
		s.unusable = fmt.Errorf("the value has the schema %d: %w", id, s.unusable)
	}
	return s, nil
}

func (r *registry) get(path string, answer any) (status int, _ error) {
	ctx, cancel := context.WithTimeout(r.ctx, 30*time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, r.url+path, nil)
	if err != nil {
		return http.StatusBadRequest, errors.New("its URL is not valid")
	}
	if user := os.Getenv("SCHEMA_REGISTRY_USERNAME"); user != "" {
		request.SetBasicAuth(user, os.Getenv("SCHEMA_REGISTRY_PASSWORD"))
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err
	}
	err = cmp.Or(json.NewDecoder(io.LimitReader(response.Body, 16<<20)).Decode(answer), response.Body.Close())
	if response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s answers %s", request.URL.Redacted(), response.Status)
	}
	return response.StatusCode, err
}
