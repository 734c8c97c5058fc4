package tokens

import (
	"cmp"
	"errors"
	"slices"
	"unicode/utf8"

	"github.com/recordmill/recordmill/internal/columns/batch"
	"github.com/recordmill/recordmill/internal/operators/operator"
	"github.com/recordmill/recordmill/internal/rules/tokenizer"
	"github.com/recordmill/recordmill/internal/rules/tokenizer/chat"
)

// A worker gives the own tokens of one record at a time.
type worker struct {
	*Feature
	encoder  *tokenizer.Encoder
	renderer *chat.Renderer
	text     tokenizer.Text
	joined   []byte
	// marks has a number for each token, if the feature needs one: its loss mask, or its word id.
	marks []int64
	// untrained says why the loss covers nothing, if it does not.
	untrained string
	// endsInTrained says that a chat ends with the assistant's turn, so that an eos is what ends that.
	endsInTrained bool
}

func (f *Feature) newWorker() *worker {
	if f.template != nil {
		return &worker{Feature: f, encoder: f.model.NewEncoder(false), renderer: f.template.NewRenderer()}
	}
	return &worker{Feature: f, encoder: f.model.NewEncoder(f.Asked.Tokenizer.SpecialAsText)}
}

var (
	errNotUTF8       = errors.New("the text is not UTF-8")
	errSpecialInText = errors.New("the text holds that of a special token; set special_in_text to text or token, for what it is to be")
	errSpecialInChat = errors.New("a message holds the text of a special token; set special_in_text to text or token, for what it is to be")
)

func (w *worker) appendOwn(ids []int64, r *operator.Records, row int) (_ []int64, own sizes, err error) {
	w.marks, w.untrained = w.marks[:0], ""
	start := len(ids)
	switch asked := &w.Asked.Tokenizer; {
	case asked.Chat:
		ids, err = w.appendChat(ids, r, row)
	case asked.Prompt != "":
		ids, err = w.appendCompletion(ids, r.Columns[w.Other].Texts.At(row), r.Columns[w.Text].Texts.At(row))
	default:
		ids, err = w.appendText(ids, r.Columns[w.Text], row)
	}
	own.first = len(ids) - start
	if w.Asked.Tokenizer.Pair != "" && err == nil {
		ids, err = w.appendText(ids, r.Columns[w.Other], row)
		own.second = len(ids) - start - own.first
	}
	return ids, own, err
}

// appendText takes one text, or a list of words.
func (w *worker) appendText(ids []int64, column *batch.Column, row int) (_ []int64, err error) {
	first := column.Start(row)
	for i := first; i < column.Start(row+1); i++ {
		text, before, special := column.Texts.At(i), len(ids), 0
		if !utf8.Valid(text) {
			return nil, errNotUTF8
		}
		if ids, special, err = w.encoder.Append(ids, text); err != nil {
			return nil, err
		}
		if special > 0 && w.refusesSpecial() {
			return nil, errSpecialInText
		}
		if w.Asked.Tokenizer.Words {
			w.marks = appendTimes(w.marks, int64(i-first), len(ids)-before)
		}
	}
	return ids, nil
}

func (w *worker) refusesSpecial() bool {
	return !w.Asked.Tokenizer.SpecialAsText && !w.Asked.Tokenizer.SpecialAsToken
}

func (w *worker) appendCompletion(ids []int64, prompt, completion []byte) ([]int64, error) {
	if !utf8.Valid(prompt) || !utf8.Valid(completion) {
		return nil, errNotUTF8
	}
	w.joined = append(append(w.joined[:0], prompt...), completion...)
	w.text = tokenizer.Text{Bytes: w.joined, Cuts: append(w.text.Cuts[:0], len(prompt), len(w.joined))}
	ids, special, err := w.appendTrained(ids)
	if err == nil && special > 0 && w.refusesSpecial() {
		return nil, errSpecialInText
	}
	if !slices.Contains(w.marks, 1) {
		w.untrained = "no token follows the prompt"
	}
	return ids, err
}

func (w *worker) appendChat(ids []int64, r *operator.Records, row int) ([]int64, error) {
	input := chat.Input{Messages: textAt(r, w.Text, row), Prompt: textAt(r, w.Other, row), Tools: textAt(r, w.Tools, row)}
	input.DropsNulls = r.Ints(operator.HasSchema)[row] == 1
	rendered, err := w.renderer.Render(input)
	switch {
	case err != nil:
		return nil, err
	case rendered.HasSpecialText && w.refusesSpecial():
		return nil, errSpecialInChat
	case !utf8.Valid(rendered.Text):
		return nil, errNotUTF8
	}
	w.text = tokenizer.Text{Bytes: rendered.Text, Cuts: w.text.Cuts[:0], Plain: w.text.Plain[:0]}
	for _, span := range rendered.Trained {
		w.text.Cuts = append(w.text.Cuts, span.Start, span.End)
	}
	for i := 0; i < len(rendered.Given) && w.Asked.Tokenizer.SpecialAsText; i++ {
		w.text.Plain = append(w.text.Plain, tokenizer.Span(rendered.Given[i]))
	}
	ids, _, err = w.appendTrained(ids)
	w.endsInTrained = len(w.marks) > 0 && w.marks[len(w.marks)-1] == 1
	if !slices.Contains(w.marks, 1) {
		w.untrained = cmp.Or(rendered.WhyUntrained, "the assistant's turns have no tokens")
	}
	return ids, err
}

// textAt returns nil if there is no such column, or the record has no value there.
func textAt(r *operator.Records, column operator.Column, row int) []byte {
	if column == operator.NoColumn || r.Columns[column].Absent[row] {
		return nil
	}
	return r.Columns[column].Texts.At(row)
}

// appendTrained tokenizes the text, whose cuts are the starts and ends of what the loss covers. A token that lies partly in that counts.
func (w *worker) appendTrained(ids []int64) (_ []int64, special int, _ error) {
	start := len(ids)
	ids, cuts, special, err := w.encoder.AppendText(ids, w.text)
	if err != nil {
		return nil, 0, err
	}
	w.marks = appendTimes(w.marks, 0, len(ids)-start)
	for i := 0; i < len(cuts); i += 2 {
		end := cuts[i+1].Tokens
		if cuts[i+1].IsAcross && w.text.Cuts[i] < w.text.Cuts[i+1] {
			end++
		}
		for token := cuts[i].Tokens; token < end; token++ {
			w.marks[token] = 1
		}
	}
	return ids, special, nil
}
