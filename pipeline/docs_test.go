package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/recordmill/recordmill/specs"
)

// eachPage visits those of the manual.
func eachPage(t *testing.T, visit func(path, text string)) {
	pages, _ := filepath.Glob("../docs/*.md")
	for _, path := range append(pages, "../README.md", "../CHANGELOG.md", "../deploy/README.md") {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		visit(path, string(text))
	}
}

func TestTheSpecsInTheDocsAreSound(t *testing.T) {
	eachPage(t, func(path, text string) {
		for _, block := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(text, -1) {
			spec := block[1]
			if !strings.HasPrefix(spec, "name:") {
				spec = "name: example\n" + spec
			}
			if _, err := specs.Parse([]byte(spec)); err != nil {
				t.Errorf("%s: %v in\n%s", path, err, spec)
			}
		}
	})
}

func anchorsOf(text string) (anchors []string) {
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(text, -1) {
		words := regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(heading[1]), "")
		anchors = append(anchors, strings.ReplaceAll(words, " ", "-"))
	}
	return anchors
}

func TestTheLinksInTheDocsLeadSomewhere(t *testing.T) {
	eachPage(t, func(path, text string) {
		for _, link := range regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`).FindAllStringSubmatch(text, -1) {
			target := path
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(path), link[1])
			}
			_, err := os.Stat(target)
			content, _ := os.ReadFile(target) // a folder has no headings
			if err != nil || link[2] != "" && !slices.Contains(anchorsOf(string(content)), link[2]) {
				t.Errorf("%s: %s leads nowhere", path, link[0])
			}
		}
	})
}

func TestTheManualStaysShort(t *testing.T) {
	const mostWords = 29_500
	words := 0
	eachPage(t, func(path, text string) {
		if strings.HasPrefix(path, "../docs/") || path == "../README.md" {
			words += len(strings.Fields(text))
		}
	})
	if words > mostWords {
		t.Errorf("it has %d words; state each rule once", words)
	}
}
