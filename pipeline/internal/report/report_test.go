package report

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/recordmill/recordmill/internal/storage/filenames"
	"github.com/recordmill/recordmill/shards"
	"github.com/recordmill/recordmill/specs"
	"github.com/recordmill/recordmill/transforms"
)

func TestMain(m *testing.M) {
	beam.Init()
	os.Exit(m.Run())
}

// build makes a dataset from each split's JSON lines, and describes it.
func build(t *testing.T, specText string, splits map[string]string) *Dataset {
	t.Helper()
	spec, err := specs.Parse([]byte(specText))
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	spec.Output.Dir = filepath.Join(dir, "out")
	for name, lines := range splits {
		path := filepath.Join(dir, name+".jsonl")
		spec.Input.Splits = append(spec.Input.Splits, specs.Split{Name: name, Paths: []string{path}})
		err = errors.Join(err, os.WriteFile(path, []byte(lines), 0o666))
	}
	_, buildErr := transforms.Build(t.Context(), spec, transforms.Options{})
	d, readErr := Read(t.Context(), spec.Output.Dir)
	if err := errors.Join(err, buildErr, readErr); err != nil {
		t.Fatal(err)
	}
	return d
}

func pageOf(t *testing.T, d *Dataset) string {
	t.Helper()
	page, err := d.HTML(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return string(page)
}

// wantAll ignores how columns are padded.
func wantAll(t *testing.T, text string, wants ...string) {
	t.Helper()
	text = strings.Join(strings.Fields(text), " ")
	for _, want := range wants {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in %.3000s", want, text)
		}
	}
}

const petFeatures = `
name: pets
features:
  weight: {dtype: float32, optional: true}
  kind: {type: class_label, names: [cat, dog]}
  walks: {dtype: int32, sequence_rank: 2}
`

var pets = map[string]string{
	"train": `{"weight": 2, "kind": "cat", "walks": [[1], [2, 3]]}
{"weight": 4, "kind": "cat", "walks": []}
{"kind": "dog", "walks": [[6]]}
{"weight": NaN, "kind": "cat", "walks": []}`,
	"test": `{"weight": 12, "kind": "dog", "walks": [[]]}`,
}

func TestTextAddsUpTheSplits(t *testing.T) {
	wantAll(t, build(t, petFeatures, pets).Text(),
		"pets 1.0.0: 5 records in 2 shards", "test 1 20% 1", "train 4 80% 1", "pets-train.tfrecord-00000-of-00001 4",
		"weight float32 1 (20%) 2 6 12 1 NaN", "kind class_label 0 - - - cat 60%, dog 40%", "walks int32[?, ?] 0 1 3 6 length 0 to 2, then 0 to 2")
}

func TestJSONKeepsEachSplitBesideTheTotal(t *testing.T) {
	data, err := json.Marshal(build(t, petFeatures, pets).Features[1])
	if err != nil {
		t.Fatal(err)
	}
	labels := regexp.MustCompile(`"(total|test|train)":\{"present":\d,"missing":0|"labels":\{.*?\}`).FindAllString(string(data), -1)
	wantAll(t, strings.Join(labels, " "), `"total":{"present":5,"missing":0 "labels":{"cat":3,"dog":2}`,
		`"test":{"present":1,"missing":0 "labels":{"dog":1}`, `"train":{"present":4,"missing":0 "labels":{"cat":3,"dog":1}`)
}

func TestChartsNeedNoStatistics(t *testing.T) {
	with, without := build(t, petFeatures, pets), build(t, petFeatures+"output: {statistics: false}", pets)
	wantAll(t, without.Text(), "FEATURE TYPE weight float32 kind class_label", "built without statistics")
	for source, d := range map[string]*Dataset{"all records": with, "sample": without} {
		wantAll(t, pageOf(t, d), "The sample is all 5 records.", "Missing values <small>"+source, "Label balance · "+source,
			`title="3 of 4"><div class="share"><span><i style="width:75%">`, `title="1 of 4"><div class="share"><span><i style="width:25%">`,
			`title="2 to 2.5: 50%"`, "<code>[[1], [2, 3]]</code>", "<em>missing</em>")
	}
}

func TestSampleIsBoundedAndSpread(t *testing.T) {
	var lines strings.Builder
	for id := range 16_000 {
		fmt.Fprintf(&lines, "{\"id\": %d}\n", id)
	}
	d := build(t, "name: ids\nfeatures: {id: int64}\noutput: {num_shards: 16, compression: gzip}", map[string]string{"train": lines.String()})
	wantAll(t, d.Text(), "... and 8 more")
	page := pageOf(t, d)
	wantAll(t, page, "The sample is 4,000 of 16,000 records (25%), from the start of 8 shards.", "<span>0</span><span>15999</span>", "<td>15999</td>")
	if page != pageOf(t, d) {
		t.Error("the same dataset gave two pages")
	}
}

func TestDataStaysText(t *testing.T) {
	hostile := "\"'></style></title><script>alert(1)</script><img src=x onerror=alert(1)>{{.}}\x1b[2J\u202e"
	quoted, _ := json.Marshal(hostile)
	key := strings.NewReplacer(`\u001b`, "", "\u202e", "", "/", "").Replace(string(quoted))
	spec := fmt.Sprintf("name: a\ndescription: %[1]s\nfeatures:\n  %[2]s: {dtype: string, optional: true}\n  short: string\n  any: {type: json}\n  photo: {type: image}\n  label: {type: class_label, names: [%[2]s]}", quoted, key)
	line := fmt.Sprintf(`{"short": "<b onclick=\"x\">\u001b", "any": [%s], "photo": {"b64": %q}, "label": 0`, quoted, pngOf(t, 2, 2))
	d := build(t, spec, map[string]string{"train": fmt.Sprintf("%s}\n%[1]s, %s: %s}", line, key, quoted)})
	d.Name, d.Version, d.Compression = hostile, hostile, hostile // as a manifest from elsewhere might have them
	page := pageOf(t, d)
	own := strings.Fields("html head meta title style body header section article h1 h2 h3 small p div span i b em code table tr th td figure figcaption img")
	for _, tag := range regexp.MustCompile(`<(\w+)((?:"[^"]*"|[^">])*)>`).FindAllStringSubmatch(page, -1) {
		attributes := regexp.MustCompile(`"[^"]*"`).ReplaceAllString(tag[2], "")
		if !slices.Contains(own, tag[1]) || strings.Contains(attributes, " on") || tag[1] == "img" && !strings.HasPrefix(tag[2], ` src="data:image/png;`) {
			t.Errorf("data became the tag %s", tag[0])
		}
	}
	wantAll(t, page, "&lt;script&gt;alert(1)", "&lt;b onclick=", "default-src 'none'")
	for name, text := range map[string]string{"page": page, "text": d.Text()} {
		if strings.ContainsAny(text, "\x1b\u202e") {
			t.Errorf("the %s has a control character", name)
		}
	}
}

func pngOf(t *testing.T, width, height int) string {
	t.Helper()
	var data bytes.Buffer
	if err := png.Encode(&data, image.NewGray(image.Rect(0, 0, width, height))); err != nil {
		t.Fatal(err)
	}
	return base64.StdEncoding.EncodeToString(data.Bytes())
}

func TestThumbnails(t *testing.T) {
	var lines string
	for _, photo := range []string{pngOf(t, 400, 200), pngOf(t, 5001, 5000)} {
		lines += fmt.Sprintf(`{"photo": {"b64": %q}, "things": [{"box": [0.1, 0.2, 0.5, 1], "label": "cat"}]}`+"\n", photo)
	}
	page := pageOf(t, build(t, `
name: photos
features:
  photo: {type: image}
  things: {sequence_rank: 1, features: {box: {type: bbox}, label: {type: class_label, names: [cat]}}}`, map[string]string{"train": lines}))
	wantAll(t, page, "top:10.0%;left:20.0%;height:40.0%;width:80.0%", ">cat</figcaption>", "too large or damaged")
	images := regexp.MustCompile(`base64,([^"]*)`).FindAllStringSubmatch(strings.ReplaceAll(page, "&#43;", "+"), -1)
	if len(images) != 1 {
		t.Fatalf("got %d images", len(images))
	}
	if size, err := png.DecodeConfig(base64.NewDecoder(base64.StdEncoding, strings.NewReader(images[0][1]))); err != nil || size.Width != 112 || size.Height != 56 {
		t.Errorf("got %+v, %v", size, err)
	}
}

func TestDamageIsAnError(t *testing.T) {
	d := build(t, petFeatures, pets)
	shard := d.Splits[1].Shards[0]
	if err := os.Truncate(filepath.Join(d.dir, shard.Name), shard.Bytes-1); err != nil {
		t.Fatal(err)
	}
	if _, err := d.HTML(t.Context()); !errors.As(err, new(shards.Fault)) {
		t.Errorf("a cut shard gave %v", err)
	}
	for _, text := range []string{"{", `{"splits": {"test": null}}`} {
		if err := os.WriteFile(filepath.Join(d.dir, filenames.Statistics), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		if _, err := Read(t.Context(), d.dir); err == nil || !strings.Contains(err.Error(), "statistics.json is damaged") {
			t.Errorf("%s gave %v", text, err)
		}
	}
}

func TestHistogramPutsTheExtremesInTheOuterBins(t *testing.T) {
	for _, c := range []struct {
		low, high float64
		whole     bool
		bins      int
	}{{1, 5, true, 5}, {7, 7, true, 1}, {0, 20, true, 11}, {0.5, 0.5, false, 1}, {0, math.MaxUint64, true, 20}, {-math.MaxFloat64, math.MaxFloat64, false, 20}} {
		panels := newHistogram("", [][]float64{{c.low}, {c.high}, nil}, c.whole).Panels
		if len(panels[0]) != c.bins || panels[0][0].Size != 100 || panels[1][c.bins-1].Size != 100 || panels[2][0].Size != 0 {
			t.Errorf("%+v gave %+v", c, panels)
		}
	}
}
