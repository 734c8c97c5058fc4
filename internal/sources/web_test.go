package sources_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/recordmill/recordmill/internal/engine"
	"github.com/recordmill/recordmill/internal/testkit/buildtest"
)

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// A way is one in which a server may send a file.
type way func(w http.ResponseWriter, r *http.Request, content string)

func withRanges(w http.ResponseWriter, r *http.Request, content string) {
	w.Header().Set("ETag", strconv.Quote(content[len(content)-3:len(content)-1]))
	http.ServeContent(w, r, "", time.Time{}, strings.NewReader(content))
}

var ways = map[string]way{
	"ranges": withRanges,
	"no ranges": func(w http.ResponseWriter, r *http.Request, content string) {
		r.Header.Del("Range")
		withRanges(w, r, content)
	},
	"no size and no version": func(w http.ResponseWriter, _ *http.Request, content string) {
		w.(http.Flusher).Flush()
		_, _ = io.WriteString(w, content)
	},
}

func manyRows() (table string, want []string) {
	table = "id\n"
	for i := range 3000 {
		table, want = table+strconv.Itoa(i)+"\n", append(want, ids(i)...)
	}
	return table, want
}

func TestAFileOrAnArchiveIsReadFromAnyServer(t *testing.T) {
	table, want := manyRows()
	var zipped bytes.Buffer
	w := zip.NewWriter(&zipped)
	member, _ := w.Create("in/a.csv")
	_, _ = io.WriteString(member, table)
	_ = w.Close()
	for _, send := range ways {
		url := serve(t, func(w http.ResponseWriter, r *http.Request) {
			if content, ok := map[string]string{"/a.csv": table, "/a.zip": zipped.String()}[r.URL.Path]; ok {
				send(w, r, content)
			} else {
				http.NotFound(w, r)
			}
		})
		for _, path := range []string{"/a.csv", "/a.zip", "/a.zip/in/*.csv", "/a.zip?v=1/2"} {
			p := idsAt(t, url+path)
			p.Options.RangeSize = 1000
			p.Build()
			p.Want("train", want...)
		}
		idsAt(t, url+"/b.csv").Fails("no input file matches")
	}
}

type cutShort struct {
	http.ResponseWriter
	room int
}

func (c *cutShort) Write(p []byte) (int, error) {
	n, err := c.ResponseWriter.Write(p[:min(len(p), c.room)])
	if c.room -= n; n < len(p) {
		c.ResponseWriter.(http.Flusher).Flush()
		panic(http.ErrAbortHandler)
	}
	return n, err
}

func TestADownloadGoesOnAfterFailures(t *testing.T) {
	table, want := manyRows()
	var requests atomic.Int64
	p := idsAt(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1)%4 == 1 {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		withRanges(&cutShort{w, 5000}, r, table)
	})+"/a.csv")
	p.Build()
	p.Want("train", want...)
}

func TestAFileThatChangesFailsTheBuild(t *testing.T) {
	for _, send := range ways {
		var number atomic.Int64
		p := idsAt(t, serve(t, func(w http.ResponseWriter, r *http.Request) { send(w, r, fmt.Sprintf("id\n1%d\n", number.Load())) })+"/a.csv")
		p.OnStage = func([]engine.Task) { number.Store(1) }
		p.Fails("changed while it was being read")
	}
}

func TestASignatureIsNotKeptAndMakesNoNewInput(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, r *http.Request) { withRanges(w, r, "id\n1\n") })
	p := idsAt(t, url+"/a.csv?part=1&X-Amz-Signature=first")
	p.Options.Append = true
	p.Build()
	p.Spec = strings.Replace(p.Spec, "first", "second", 1)
	p.Build()
	p.Want("train", ids(1)...)
	if name := p.Manifest().Inputs[0].Name; name != url+"/a.csv?part=1" {
		t.Errorf("the input is %s", name)
	}
}

func TestURLsThatDifferInTheirQueryAreDifferentFiles(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		withRanges(w, r, "id\n"+r.FormValue("page")+r.FormValue("token")+"\n")
	})
	const spec = "input: {paths: ['%[1]s/a.csv?%[2]s=1', '%[1]s/a.csv?%[2]s=2']}\nfeatures: {id: int64}"
	p := buildtest.New(t, fmt.Sprintf(spec, url, "page"))
	p.Build()
	p.Want("train", ids(1, 2)...)
	buildtest.New(t, fmt.Sprintf(spec, url, "token")).Fails("looks like a signature")
}

func TestAURLInARecordIsNeverFetched(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/secret" {
			t.Error("it was fetched")
		}
		withRanges(w, r, "file\n"+r.FormValue("file")+"\n")
	})
	for _, file := range []string{"secret", url + "/secret"} {
		buildtest.New(t, "input: {paths: '"+url+"/a.csv?file="+file+"'}\nfeatures: {file: {type: file}}").Fails("never fetched")
	}
	buildtest.With(t, "features: {file: {type: file}}", `{"file": "`+url+`/secret"}`).Fails("never fetched")
}

func TestTheWebIsNoOutput(t *testing.T) {
	buildtest.With(t, "features: {id: int64}", ids(1)...).At("https://127.0.0.1/out").Fails("can only be read")
}
