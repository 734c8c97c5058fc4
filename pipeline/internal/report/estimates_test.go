package report

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
)

func TestAShareFromASampleIsMarked(t *testing.T) {
	// Records this large soon leave the part of a file that is sampled whole.
	var lines strings.Builder
	for i := range 200 {
		fmt.Fprintf(&lines, `{"id": "id%d", "kind": "k%d", "n": %[1]d, "unread": %[3]q}`+"\n", i, i%2, strings.Repeat("x", 20_000))
	}
	d := build(t, "name: d\nfeatures: {id: string, kind: string, n: int64}", map[string]string{"train": lines.String()})
	text := d.Text()
	if strings.Contains(text, `"id`) || !regexp.MustCompile(`"k\d" ~\d`).MatchString(text) || !strings.HasSuffix(text, estimateNote) {
		t.Errorf("want no frequent id, and marked shares of kind:\n%s", text)
	}
	wantAll(t, pageOf(t, d), "Values · estimate")

	comparison := Compare(d.Side(""), d.Side(""))
	wantAll(t, comparison.Text(), "~0.000", estimateNote)
	page, err := comparison.HTML(t.Context())
	if err != nil || !regexp.MustCompile(`</span>~\d`).Match(page) {
		t.Errorf("the page has no marked share: %v", err)
	}
}

func TestAShareOfAllValuesIsNotMarked(t *testing.T) {
	d := build(t, "name: d\nfeatures: {s: string}", map[string]string{"train": "{\"s\": \"a\"}\n{\"s\": \"a\"}\n{\"s\": \"b\"}\n"})
	if text := d.Text(); !strings.HasSuffix(text, `"a" 66.7%`) {
		t.Error(text)
	}
}
