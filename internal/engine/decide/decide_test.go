package decide_test

import (
	"strings"
	"testing"

	"github.com/recordmill/recordmill/internal/engine"
	"github.com/recordmill/recordmill/internal/testkit/buildtest"
)

func TestWhatIsThereDecidesWhatABuildDoes(t *testing.T) {
	p := buildtest.With(t, "features: {n: int64}\nsteps: [keep: {small: n < 5}]", `{"n": 1}`)
	p.Options.Append = true
	want := func(status string) {
		t.Helper()
		if got := p.Build().Status; got != status {
			t.Fatalf("got %s, want %s", got, status)
		}
	}
	want(engine.Built)
	want(engine.UpToDate)
	p.Write("in/b.jsonl", `{"n": 2}`, `{"n": 5}`)
	want(engine.Appended)
	p.Spec = strings.Replace(p.Spec, "n < 5", "n < 6", 1)
	p.Fails("step 1 (keep)", "--overwrite")
	p.Want("train", `{"n":1}`, `{"n":2}`)
	p.Options.Overwrite = true
	want(engine.Built)
	p.Want("train", `{"n":1}`, `{"n":2}`, `{"n":5}`)
}
