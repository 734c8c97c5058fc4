package transforms_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/testing/passert"

	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/serializer"
	"github.com/recordmill/recordmill/specs"
	"github.com/recordmill/recordmill/transforms"
)

func init() {
	register.Function2x1(describeVisitReject)
}

type visit struct {
	ID    int64   `json:"id"`
	Pages []int32 `json:"pages"`
}

func visitSpec(t *testing.T) *specs.Spec {
	t.Helper()
	spec, err := specs.Parse([]byte("name: visits\nfeatures:\n  id: uint16\n  pages: {dtype: int32, sequence_rank: 1}\n"))
	if err != nil {
		t.Fatal(err)
	}
	spec.Output.Dir = filepath.Join(t.TempDir(), "visits")
	return spec
}

func visitJSON(id int) string { return fmt.Sprintf(`{"id":%d,"pages":[%d,7]}`, id, id%5) }

// visitExamples serializes the visits with ids from first up to end.
func visitExamples(t *testing.T, first, end int) (examples [][]byte) {
	t.Helper()
	s, err := serializer.New(visitSpec(t))
	for id := first; id < end && err == nil; id++ {
		var example []byte
		example, err = s.AppendJSON(nil, []byte(visitJSON(id)))
		examples = append(examples, example)
	}
	if err != nil {
		t.Fatal(err)
	}
	return examples
}

func describeVisitReject(element beam.T, fault serializer.Error) string {
	if raw, ok := element.([]byte); ok {
		element = string(raw)
	}
	return fmt.Sprintf("%v: %s %s", element, fault.Kind, fault.Feature)
}

// runForCounters runs a pipeline, and returns the totals of Recordmill's counters.
func runForCounters(t *testing.T, runner string, p *beam.Pipeline) map[string]int64 {
	t.Helper()
	result, err := beam.Run(t.Context(), runner, p)
	if err != nil {
		t.Fatal(err)
	}
	totals := map[string]int64{}
	for _, counter := range result.Metrics().AllMetrics().Counters() {
		if counter.Namespace() == "recordmill" {
			totals[counter.Name()] += counter.Result()
		}
	}
	return totals
}

func TestSerializeSendsEachElementToOneOutput(t *testing.T) {
	lines := []string{visitJSON(1), `{"id":-1,"pages":[]}`, visitJSON(2), `{"id":`}
	var raw [][]byte
	for _, line := range lines {
		raw = append(raw, []byte(line))
	}
	textRejects := []string{`{"id":-1,"pages":[]}: range id`, `{"id":: syntax id`}
	for name, c := range map[string]struct {
		serialize func(beam.Scope, *specs.Spec, beam.PCollection) (beam.PCollection, beam.PCollection, error)
		input     any
		rejects   []string
	}{
		"strings": {transforms.SerializeJSON, lines, textRejects},
		"bytes":   {transforms.SerializeJSON, raw, textRejects},
		"structs": {transforms.SerializeValues, []visit{{1, []int32{1, 7}}, {70000, []int32{3}}, {2, []int32{2, 7}}}, []string{"{70000 [3]}: range id"}},
	} {
		for _, runner := range runners {
			t.Run(name+"/"+runner, func(t *testing.T) {
				p, s := beam.NewPipelineWithRoot()
				examples, rejects, err := c.serialize(s, visitSpec(t), beam.CreateList(s, c.input))
				if err != nil {
					t.Fatal(err)
				}
				passert.EqualsList(s, examples, visitExamples(t, 1, 3))
				passert.EqualsList(s, beam.ParDo(s, describeVisitReject, rejects), c.rejects)
				want := map[string]int64{"records_serialized": 2, "records_rejected": int64(len(c.rejects))}
				if got := runForCounters(t, runner, p); !maps.Equal(got, want) {
					t.Errorf("the counters are %v, want %v", got, want)
				}
			})
		}
	}
}

func TestSerializeRefusesWrongCalls(t *testing.T) {
	_, s := beam.NewPipelineWithRoot()
	if _, _, err := transforms.SerializeJSON(s, visitSpec(t), beam.Create(s, 1)); err == nil {
		t.Error("SerializeJSON took integers")
	}
	if _, _, err := transforms.SerializeValues(s, visitSpec(t), beam.Create(s, "{}")); err == nil {
		t.Error("SerializeValues took strings")
	}
	if _, _, err := transforms.SerializeJSON(s, &specs.Spec{Name: "empty"}, beam.Create(s, "{}")); !errors.As(err, new(specs.Problems)) {
		t.Errorf("a spec without features gave %v", err)
	}
}

func TestSerializeFailsRatherThanRejectsWhenStorageFails(t *testing.T) {
	root := t.TempDir()
	if err := os.WriteFile(filepath.Join(root, "a.txt"), []byte("a"), 0o666); err != nil {
		t.Fatal(err)
	}
	p, s := beam.NewPipelineWithRoot()
	spec := &specs.Spec{Name: "notes", Features: []specs.Feature{{Name: "note", Type: specs.File, Root: root}}}
	if _, _, err := transforms.SerializeJSON(s, spec, beam.Create(s, `{"note":"a.txt"}`)); err != nil {
		t.Fatal(err)
	}
	ctx := storage.WithInterceptor(context.Background(), func(_, _ string) error { return errors.New("the disk is away") })
	if _, err := beam.Run(ctx, "direct", p); err == nil || !strings.Contains(err.Error(), "the disk is away") {
		t.Errorf("got %v", err)
	}
}
