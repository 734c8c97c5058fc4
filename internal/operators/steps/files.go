package steps

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/recordmill/recordmill/internal/operators/steps/table"
	"github.com/recordmill/recordmill/internal/rules/tokenizer"
	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/support/display"
)

// Files are those that a spec's steps read, each at one version, so that all workers read the same. They travel as JSON.
type Files struct {
	Tables map[string][]sources.File `json:",omitempty"`
	// Tokenizers is by path. It holds their content, since workers may not see the launcher's disk.
	Tokenizers map[string]tokenizer.Source `json:",omitempty"`
}

// FindFiles looks for them, and returns a hash of their content for each setting that names some.
func (p *Program) FindFiles(ctx context.Context) (files Files, hashes map[string]string, err error) {
	files.Tables, hashes = map[string][]sources.File{}, map[string]string{}
	for _, l := range p.lookups {
		found, err := sources.Find(ctx, &schema.Spec{Dir: p.Spec.Dir, Input: l.Input}, sources.FindOptions{Exclude: p.Spec.Output.Dir})
		hash := xxh3.New()
		for i := 0; i < len(found) && err == nil; i++ {
			if found[i].IsPipe {
				err = fmt.Errorf("%s is a pipe, and a table may be read more than once", display.Escape(found[i].Name()))
			} else if found[i], err = found[i].Absolute(); err == nil {
				err = hashTableFile(ctx, hash, found[i])
			}
		}
		if err != nil {
			return files, nil, fmt.Errorf("the lookup %s: %w", display.Quote(l.Name), err)
		}
		files.Tables[l.Name], hashes["the table "+l.Name] = found, fmt.Sprintf("%x", hash.Sum128().Bytes())
	}
	files.Tokenizers, err = p.findTokenizers(ctx, hashes)
	return files, hashes, err
}

// hashTableFile takes the file's name too, since that is a field of a file which is read whole.
func hashTableFile(ctx context.Context, hash *xxh3.Hasher, file sources.File) error {
	_, _ = fmt.Fprintln(hash, file.BelowRoot(), file.Size, file.Fields()) // a hash takes all
	return storage.CopyTo(ctx, hash, file.Path)
}

// HasFiles reports whether the steps need any.
func (p *Program) HasFiles() bool { return len(p.lookups)+len(p.tokenizings) > 0 }

// FindAndLoad is for a program that runs in one process.
func (p *Program) FindAndLoad(ctx context.Context) error {
	files, _, err := p.FindFiles(ctx)
	if err != nil {
		return err
	}
	return p.Load(ctx, files)
}

// WarnOfGuesses reports what Load guessed about the tables' files.
func (p *Program) WarnOfGuesses(warn func(string)) {
	for _, l := range p.lookups {
		for _, guess := range l.table.Guesses {
			warn("the lookup " + display.Quote(l.Name) + ": " + guess)
		}
	}
}

// loaded holds the tables of the last program that had any. A worker compiles its spec for each bundle, and a watch for each round.
var loaded struct {
	sync.Mutex
	key    string
	tables []*table.Table
}

// Load reads the files. It must come before the first Runner is made.
func (p *Program) Load(ctx context.Context, files Files) error {
	if err := p.loadTokenizers(files.Tokenizers); err != nil || len(p.lookups) == 0 {
		return err
	}
	key, err := json.Marshal([]any{p.Spec.Features, p.Spec.Input.Lookups, files.Tables})
	if err != nil {
		return err
	}
	loaded.Lock()
	defer loaded.Unlock()
	if loaded.key != string(key) {
		loaded.key, loaded.tables = "", nil
		for _, l := range p.lookups {
			t, err := table.Load(ctx, l.Lookup, files.Tables[l.Name], l.readers, table.MaxSize)
			if err != nil {
				return err
			}
			loaded.tables = append(loaded.tables, t)
		}
		loaded.key = string(key)
	}
	for i, l := range p.lookups {
		l.table = loaded.tables[i]
	}
	return nil
}
