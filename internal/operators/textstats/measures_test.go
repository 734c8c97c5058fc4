package textstats

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/recordmill/recordmill/internal/schema"
)

func measured(text, name string) string {
	amount, whole := measures[name].of(new(counter).count([]byte(text), measures[name].needs))
	return fmt.Sprintf("%d/%d", amount, whole)
}

func TestEachMeasure(t *testing.T) {
	const text = "- the café's well-known...\n• 3.14 # to 你好。\n\n \nthe same line, the same line, and it is long  \n• 3.14 # to 你好。\n\n• 3.14 # to 你好。"
	want := map[string]string{
		"characters": "125/1", "words": "26/1", "lines": "5/1", "paragraphs": "3/1", "stop_words": "3/1",
		"mean_word_length": "75/26", "alphabetic_tokens": "23/40", "hashes": "3/40", "ellipses": "1/40", "newlines": "7/40",
		"bullet_lines": "4/5", "ellipsis_lines": "1/5", "punctuated_lines": "4/5", "short_lines": "4/5",
		"duplicate_lines": "2/5", "duplicate_line_characters": "30/125", "duplicate_paragraphs": "0/3", "duplicate_paragraph_characters": "0/125",
		"top_2gram": "18/125", "top_3gram": "24/125", "top_4gram": "33/125",
		"duplicate_5gram": "18/125", "duplicate_6gram": "20/125", "duplicate_7gram": "22/125",
		"duplicate_8gram": "0/125", "duplicate_9gram": "0/125", "duplicate_10gram": "0/125",
	}
	for _, name := range slices.Concat(schema.TextCounts, schema.TextRatios) {
		for _, own := range []string{text, strings.ReplaceAll(text, "\n", "\r\n")} {
			if got := measured(own, name); got != want[name] {
				t.Errorf("%s is %s, want %s", name, got, want[name])
			}
		}
	}
	if got := measured("a\nbc\n\nd\n\n\na\nbc", "duplicate_paragraph_characters"); got != "4/14" {
		t.Errorf("a paragraph of two lines counts as %s", got)
	}
}

// plainGrams goes through all the runs of n words, with none of the counter's shortcuts.
func plainGrams(words []string, n int) (characters int) {
	counts, most := map[string]int{}, 1
	for i := 0; i+n <= len(words); i++ {
		gram := strings.Join(words[i:i+n], " ")
		if counts[gram]++; n > longestTop && counts[gram] > 1 {
			characters += len(gram) - (n - 1)
			i += n - 1
		}
	}
	for i := 0; i+n <= len(words) && n <= longestTop; i++ {
		if gram := strings.Join(words[i:i+n], " "); counts[gram] > most {
			most, characters = counts[gram], counts[gram]*len(gram)
		}
	}
	return characters
}

func TestGramsOfRandomTexts(t *testing.T) {
	random, c := rand.New(rand.NewPCG(1, 2)), new(counter)
	for range 500 {
		words, kinds := make([]string, random.IntN(200)), 1+random.IntN(4)
		for i := range words {
			words[i] = strings.Repeat("a", 1+random.IntN(kinds))
		}
		counts := c.count([]byte(strings.Join(words, " ")), ofTokens|ofGrams)
		for n := 2; n <= longestGram; n++ {
			if want := plainGrams(words, n); counts.gramCharacters[n] != want {
				t.Fatalf("the %d-grams of %v count %d, want %d", n, words, counts.gramCharacters[n], want)
			}
		}
	}
}

func FuzzTokensCoverAllButSpaces(f *testing.F) {
	f.Add("Don’t--stop… a_b/c 我们\u00a0x\xff. (é)")
	f.Fuzz(func(t *testing.T, text string) {
		c, want := new(counter), 0
		for _, r := range text {
			if !unicode.IsSpace(r) {
				want++
			}
		}
		if c.count([]byte(text), ofLines|ofTokens|ofGrams); int(c.starts[c.tokens]) != want {
			t.Errorf("the tokens of %q have %d characters, want %d", text, c.starts[c.tokens], want)
		}
	})
}
