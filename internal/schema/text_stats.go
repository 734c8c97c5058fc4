package schema

import (
	"slices"
)

// TextCounts and TextRatios name the features of a group of the type TextStats: first the int64s, and then the float32s.
var (
	TextCounts = []string{"characters", "words", "lines", "paragraphs", "stop_words"}
	TextRatios = []string{
		"mean_word_length", "alphabetic_tokens", "hashes", "ellipses", "newlines",
		"bullet_lines", "ellipsis_lines", "punctuated_lines", "short_lines",
		"duplicate_lines", "duplicate_line_characters", "duplicate_paragraphs", "duplicate_paragraph_characters",
		"top_2gram", "top_3gram", "top_4gram",
		"duplicate_5gram", "duplicate_6gram", "duplicate_7gram", "duplicate_8gram", "duplicate_9gram", "duplicate_10gram",
	}
)

// finishedTextStats returns the group of measures.
func (f Feature) finishedTextStats() []Feature {
	group := Feature{Name: f.Name, Optional: f.Optional, Unstored: f.Unstored, at: f.at}
	for i, name := range slices.Concat(TextCounts, TextRatios) {
		measure := Feature{Name: name, DType: Float32, Unstored: f.Unstored, at: f.at}
		if i < len(TextCounts) {
			measure.DType = Int64
		}
		group.Features = append(group.Features, measure)
	}
	return []Feature{group}
}
