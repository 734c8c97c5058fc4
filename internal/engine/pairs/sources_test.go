package pairs

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/xuri/excelize/v2"

	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/testkit/archivetest"
	"github.com/recordmill/recordmill/internal/testkit/buildtest"
	"github.com/recordmill/recordmill/internal/testkit/hubtest"
)

// A source holds a file or the like for each day. Put adds or replaces one, and returns the spec's input.
type source func(day int, rows []row) (input string)

type kindOfSource struct {
	name  string
	start func(t *testing.T, p *buildtest.Project) source
	// onlyGrows says that no day can be replaced, and that even the first build is an append.
	onlyGrows bool
}

var jsonLines = kindOfSource{name: "jsonl", start: inFiles("{paths: in}", ".jsonl", asJSON)}

var kindsOfSource = []kindOfSource{
	jsonLines,
	{name: "csv", start: inFiles("{paths: in}", ".csv", asCSV)},
	{name: "parquet", start: inFiles("{paths: in}", ".parquet", asParquet)},
	{name: "xlsx", start: inFiles("{paths: in}", ".xlsx", asWorkbook)},
	{name: "archive", start: inFiles("{paths: in}", ".tar.gz", asArchive)},
	{name: "bucket", start: inBucket},
	{name: "web", start: onTheWeb},
	{name: "hub", start: onTheHub},
	{name: "delta", start: inDeltaTable},
	{name: "dataset", start: inDatasets},
	{name: "sources", start: inTwoSources},
	{name: "topic", start: inTopic, onlyGrows: true},
}

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := cmp.Or(errs...); err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, path string, content []byte) {
	must(t, os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, content, 0o666))
}

func asJSON(t *testing.T, rows []row) []byte {
	var text bytes.Buffer
	for _, r := range rows {
		must(t, json.NewEncoder(&text).Encode(r))
	}
	return text.Bytes()
}

func listed(ids []int) string { return strings.ReplaceAll(fmt.Sprint(ids), " ", ",") }

func asCSV(_ *testing.T, rows []row) []byte {
	text := []byte("id,user,kind,text,ids\n")
	for _, r := range rows {
		text = fmt.Appendf(text, "%d,%d,%s,%s,%q\n", r.ID, r.User, r.Kind, r.Text, listed(r.IDs))
	}
	return text
}

func asParquet(t *testing.T, rows []row) []byte {
	p := buildtest.With(t, baseFeatures+"output: {container: parquet}", string(asJSON(t, rows)))
	p.UseBucket()
	p.Build()
	return []byte(p.Files()["test-train-00000-of-00001.parquet"])
}

func asWorkbook(t *testing.T, rows []row) []byte {
	book, file := excelize.NewFile(), new(bytes.Buffer)
	must(t, book.SetSheetRow("Sheet1", "A1", &[]any{"id", "user", "kind", "text", "ids"}))
	for i, r := range rows {
		must(t, book.SetSheetRow("Sheet1", fmt.Sprint("A", i+2), &[]any{r.ID, r.User, r.Kind, r.Text, listed(r.IDs)}))
	}
	must(t, book.Write(file))
	return file.Bytes()
}

func asArchive(t *testing.T, rows []row) []byte {
	return archivetest.Make("a.tar.gz", archivetest.Sorted(map[string]string{"a.jsonl": string(asJSON(t, rows[:5])), "b.csv": string(asCSV(t, rows[5:]))})...)
}

func inFiles(input, extension string, encode func(*testing.T, []row) []byte) func(*testing.T, *buildtest.Project) source {
	return func(t *testing.T, p *buildtest.Project) source {
		return func(day int, rows []row) string {
			write(t, filepath.Join(p.Dir, "in", fmt.Sprint(day, extension)), encode(t, rows))
			return input
		}
	}
}

func inBucket(t *testing.T, p *buildtest.Project) source {
	return func(day int, rows []row) string {
		must(t, storage.WriteFile(p.Ctx, fmt.Sprintf("s3://bucket/in/%d.jsonl", day), storage.Replace, asJSON(t, rows)))
		return "{paths: 's3://bucket/in'}"
	}
}

func onTheWeb(t *testing.T, p *buildtest.Project) source {
	server := httptest.NewServer(http.FileServer(http.Dir(p.Dir)))
	t.Cleanup(server.Close)
	var urls []string
	return func(day int, rows []row) string {
		p.Write(fmt.Sprintf("site/%d.jsonl", day), string(asJSON(t, rows)))
		if day == len(urls) {
			urls = append(urls, fmt.Sprintf("'%s/site/%d.jsonl'", server.URL, day))
		}
		return "{paths: [" + strings.Join(urls, ", ") + "]}"
	}
}

// hubRoot has the datasets of the one hub that all tests share, since the environment names it.
var hubRoot string

func TestMain(m *testing.M) {
	root, err := os.MkdirTemp("", "hub")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(root) //nolint:errcheck // It is temporary.
	hub := hubtest.Start(root)
	defer hub.Close()
	for name, value := range map[string]string{"HF_ENDPOINT": hub.URL, "HF_HOME": root, "HF_TOKEN": "", "HF_HUB_OFFLINE": ""} {
		_ = os.Setenv(name, value) // the names are valid
	}
	hubRoot = root
	m.Run()
}

func onTheHub(t *testing.T, _ *buildtest.Project) source {
	owner, err := os.MkdirTemp(hubRoot, "owner")
	must(t, err)
	days, commits := map[int][]byte{}, 0
	return func(day int, rows []row) string {
		days[day], commits = asJSON(t, rows), commits+1
		commit := fmt.Sprintf("%040x", commits)
		for day, content := range days {
			write(t, filepath.Join(owner, "days", commit, fmt.Sprint(day, ".jsonl")), content)
		}
		write(t, filepath.Join(owner, "days", "refs", "main"), []byte(commit))
		return "{paths: 'hf://datasets/" + filepath.Base(owner) + "/days'}"
	}
}

func inDeltaTable(t *testing.T, p *buildtest.Project) source {
	live, version := map[int]string{}, 0
	return func(day int, rows []row) string {
		name := fmt.Sprintf("%d-%d.parquet", day, version)
		write(t, filepath.Join(p.Dir, "table", name), asParquet(t, rows))
		commit := []string{`{"protocol": {"minReaderVersion": 1}}`, fmt.Sprintf(`{"add": {"path": %q, "dataChange": true}}`, name)}
		if live[day] != "" {
			commit = append(commit, fmt.Sprintf(`{"remove": {"path": %q, "dataChange": true}}`, live[day]))
		}
		p.Write(fmt.Sprintf("table/_delta_log/%020d.json", version), commit...)
		live[day], version = name, version+1
		return "{paths: table}"
	}
}

func inDatasets(t *testing.T, p *buildtest.Project) source {
	return func(day int, rows []row) string {
		upstream := buildtest.With(t, baseFeatures, string(asJSON(t, rows)))
		upstream.Ctx, upstream.Out, upstream.Options.Overwrite = p.Ctx, fmt.Sprint("s3://bucket/days/", day), true
		upstream.Build()
		return "{paths: 's3://bucket/days/*'}"
	}
}

func inTwoSources(t *testing.T, p *buildtest.Project) source {
	return func(day int, rows []row) string {
		if day > 0 {
			write(t, filepath.Join(p.Dir, "later", fmt.Sprint(day, ".csv")), asCSV(t, rows))
			return "{sources: {first: first.jsonl, later: later}}"
		}
		write(t, filepath.Join(p.Dir, "first.jsonl"), asJSON(t, rows))
		if _, err := os.Stat(filepath.Join(p.Dir, "later")); err == nil {
			return "{sources: {first: first.jsonl, later: later}}"
		}
		return "{sources: {first: first.jsonl}}"
	}
}

func inTopic(t *testing.T, _ *buildtest.Project) source {
	cluster := kfake.MustCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, "days"))
	t.Cleanup(cluster.Close)
	producer, err := kgo.NewClient(kgo.SeedBrokers(cluster.ListenAddrs()...), kgo.DefaultProduceTopic("days"))
	must(t, err)
	t.Cleanup(producer.Close)
	return func(_ int, rows []row) string {
		var messages []*kgo.Record
		for line := range bytes.Lines(asJSON(t, rows)) {
			messages = append(messages, kgo.SliceRecord(line))
		}
		must(t, producer.ProduceSync(t.Context(), messages...).FirstErr())
		return "{paths: 'kafka://" + cluster.ListenAddrs()[0] + "/days'}"
	}
}
