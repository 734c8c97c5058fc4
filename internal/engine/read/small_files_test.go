package read_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/testkit/buildtest"
)

func TestFilesThatShareATurnKeepTheirOrderAndTheirNames(t *testing.T) {
	const spec = "features: {name: string, content: string}\ninput: {paths: in, format: files}"
	for _, threads := range []int{1, 4} {
		p := buildtest.New(t, spec)
		p.Options.Threads, p.Options.MaxRecordSize = threads, 1000
		var want []string
		for n := range 300 {
			p.Write(fmt.Sprintf("in/%03d", n), fmt.Sprint(n))
			want = append(want, fmt.Sprintf(`{"name":"%03d","content":"%d\n"}`, n, n))
		}
		for _, n := range []int{12, 11} {
			p.Write(fmt.Sprintf("in/%03d", n), strings.Repeat("x", 2000))
			want = slices.Delete(want, n, n+1)
		}
		p.Fails("in/011")
		p.Options.Allowance.Count = 1
		p.Fails("in/012")
		p.SkipBad()
		p.Build()
		p.Want("train", want...)
		if m := p.Manifest(); m.Read != 300 || m.Rejected != 2 {
			t.Errorf("%d were read and %d rejected", m.Read, m.Rejected)
		}
		p.WantTrueStatistics()
	}
}

func TestAFileThatIsEmptiedWhileItSharesATurnFailsTheBuild(t *testing.T) {
	p := buildtest.New(t, "features: {content: bytes}\ninput: {paths: in, format: files}")
	p.Options.Threads = 1
	for n := range 100 {
		p.Write(fmt.Sprintf("in/%03d", n), "content")
	}
	p.Ctx = storage.WithInterceptor(p.Ctx, func(op, path string) error {
		if op == "read" && strings.HasSuffix(path, "in/003") {
			return os.Truncate(path, 0)
		}
		return nil
	})
	p.Fails("in/003")
}
