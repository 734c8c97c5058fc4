package buckets_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	_ "github.com/recordmill/recordmill/buckets"
	"github.com/recordmill/recordmill/specs"
)

func TestTheImportMakesABucketReadable(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answer := "{name: ages, features: {age: uint8}}"
		if r.URL.Query().Has("list-type") {
			answer = "<ListBucketResult/>"
		}
		_, _ = io.WriteString(w, answer)
	}))
	defer server.Close()
	for name, value := range map[string]string{
		"AWS_ENDPOINT_URL":          server.URL,
		"AWS_EC2_METADATA_DISABLED": "true",
		"AWS_ACCESS_KEY_ID":         "key",
		"AWS_SECRET_ACCESS_KEY":     "secret",
		"AWS_PROFILE":               "",
		"HOME":                      t.TempDir(),
	} {
		t.Setenv(name, value)
	}
	spec, err := specs.Load(t.Context(), "s3://specs/ages.yaml", nil)
	if err != nil || spec.Name != "ages" {
		t.Errorf("got %+v, %v", spec, err)
	}
}

var cloudClient = regexp.MustCompile(`(cloud\.google\.com|gocloud\.dev|github\.com/aws|google\.golang\.org/api)/\S*`)

func TestOnlyThoseWhoAskLinkACloudClient(t *testing.T) {
	const module = "github.com/recordmill/recordmill/"
	out, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Deps " "}}`, module+"...").Output()
	if err != nil {
		t.Fatal(err)
	}
	linkers := []string{"buckets", "internal/storage/cloud", "transforms", "pipeline", "examples/beam"}
	for line := range strings.Lines(string(out)) {
		name, deps, _ := strings.Cut(strings.TrimPrefix(line, module), " ")
		client := cloudClient.FindString(deps)
		if want := slices.Contains(linkers, name); want != (client != "") {
			t.Errorf("%s links %q; want a cloud client: %v", name, client, want)
		}
	}
}
