package printing

import (
	"context"
	"errors"
	"slices"

	"github.com/recordmill/recordmill/internal/rules/tokenizer"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/filenames"
	"github.com/recordmill/recordmill/shards"
)

// ErrNoTokens is the error of DecodeTokens where there is nothing to decode.
var ErrNoTokens = errors.New("--decode needs the folder of a dataset that was built with type: tokens, and the format jsonl")

// DecodeTokens makes the printer write tokens as text, with the tokenizers that the dataset in dir holds. It must follow Use.
func (p *Printer) DecodeTokens(ctx context.Context, dir string, m *shards.Manifest, spec *schema.Spec) error {
	result := ErrNoTokens
	if m == nil || p.format != "jsonl" {
		return result
	}
	for _, leaf := range spec.Leaves() {
		name := filenames.Tokenizer(leaf.Key)
		if !slices.ContainsFunc(m.Files, func(f shards.File) bool { return f.Name == name }) {
			continue
		}
		content, err := storage.ReadFile(ctx, storage.Join(dir, name))
		if err != nil {
			return err
		}
		t, err := tokenizer.Parse(content)
		result = nil
		if err != nil {
			return err
		}
		for i := range p.Threads {
			p.Threads[i].decoder.ShowAsText(leaf.Key, t.Decode)
		}
	}
	return result
}
