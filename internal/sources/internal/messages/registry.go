package messages

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/recordmill/recordmill/internal/sources/kafka"
)

const registryAdvice = "give the registry's URL in input.schema_registry or SCHEMA_REGISTRY_URL"

// A registry gives schemas by id, as Confluent's does.
type registry struct {
	ctx context.Context
	url string
}

func newRegistry(ctx context.Context, url string) *registry {
	return &registry{ctx: ctx, url: strings.TrimSuffix(cmp.Or(url, os.Getenv("SCHEMA_REGISTRY_URL")), "/")}
}

// An answer is what the registry says of a schema.
type answer struct {
	Schema, SchemaType string
	References         []any
	ErrorCode          int `json:"error_code"`
}

func (a answer) isMissing() bool {
	const noSuchSubject, noSuchSchema = 40401, 40403
	return a.ErrorCode == noSuchSubject || a.ErrorCode == noSuchSchema
}

// ask names the subject, since a registry with several contexts has a schema of one number in each.
func (r *registry) ask(id schemaID, subject string) (answer, error) {
	if id.isGUID {
		return r.askAt("/schemas/guids/" + id.String())
	}
	path := "/schemas/ids/" + id.String()
	found, err := r.askAt(path + "?subject=" + url.QueryEscape(subject))
	if err != nil || !found.isMissing() {
		return found, err
	}
	// The producer may name its subjects after records. Confluent's client then asks without one.
	return r.askAt(path)
}

func (r *registry) askAt(path string) (found answer, _ error) {
	status, err := r.get(path, &found)
	if err == nil || found.isMissing() {
		return found, nil
	}
	isTransient := status == 0 || status >= 500 || status == http.StatusTooManyRequests
	return found, &kafka.Error{Server: "the schema registry", Err: err, IsTransient: isTransient}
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
