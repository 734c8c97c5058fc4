package tokenizer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/hub"
	"github.com/recordmill/recordmill/internal/support/display"
)

// A Source is the content of a tokenizer's files.
type Source struct {
	Model []byte
	// Beside has those of the other files that its folder holds, by their names.
	Beside map[string][]byte
}

const (
	jsonFile         = "tokenizer.json"
	configFile       = "tokenizer_config.json"
	specialFile      = "special_tokens_map.json"
	addedFile        = "added_tokens.json"
	templateFile     = "chat_template.jinja"
	toolTemplateFile = "additional_chat_templates/tool_use.jinja"
	jsonTemplateFile = "chat_template.json"
	networkFile      = "config.json"
	maxFileSize      = 256 << 20
)

var modelFiles = []string{jsonFile, "tokenizer.model", "spiece.model", "sentencepiece.bpe.model"}

// Find reads a tokenizer's file, a folder that holds one, or hf://NAME[@REVISION]. One that is not there gives fs.ErrNotExist.
func Find(ctx context.Context, path string) (Source, error) {
	if name, ok := strings.CutPrefix(path, "hf://"); ok && !strings.HasPrefix(path, hub.Prefix) {
		repository, err := openHub(name)
		if err != nil {
			return Source{}, err
		}
		return repository.gather(ctx, path)
	}
	dir, names := path, modelFiles
	if info, err := storage.Stat(ctx, path); err == nil && !info.IsDir {
		dir, names = storage.Dir(path), []string{storage.Base(path)}
	} else if err != nil && (!storage.IsBucket(path) || !errors.Is(err, fs.ErrNotExist)) {
		return Source{}, err
	}
	return gather(path, names, func(file string) ([]byte, error) {
		return storage.ReadAtMost(ctx, storage.Join(dir, file), maxFileSize)
	})
}

// gather takes the first of the names that is there as the model.
func gather(path string, names []string, read func(file string) ([]byte, error)) (Source, error) {
	for _, name := range names {
		model, err := read(name)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return Source{}, err
		}
		s := Source{Model: model, Beside: map[string][]byte{}}
		// A tokenizer.json beside a SentencePiece model tells whether the ids are the model's own.
		hasTwin := len(names) == 1 && slices.Contains(modelFiles[1:], name)
		return s, s.readBeside(read, hasTwin)
	}
	return Source{}, fmt.Errorf("%s has none of %s: %w", display.Escape(path), strings.Join(names, ", "), fs.ErrNotExist)
}

// readBeside asks only for the files that would count, since a cache that transformers has filled knows of no others.
func (s Source) readBeside(read func(file string) ([]byte, error), hasTwin bool) error {
	optional := func(files ...string) error {
		for _, file := range files {
			content, err := read(file)
			if err == nil {
				s.Beside[file] = content
			} else if !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
		return nil
	}
	if err := optional(configFile, templateFile, toolTemplateFile); err != nil {
		return err
	}
	var more []string
	config := members(s.Beside[configFile])
	if config["added_tokens_decoder"] == nil {
		more = append(more, specialFile, addedFile)
	}
	if s.Beside[templateFile] == nil && cmp.Or(string(config["chat_template"]), "null") == "null" {
		more = append(more, jsonTemplateFile)
	}
	if !isJSON(s.Model) && config["tokenizer_class"] == nil {
		more = append(more, networkFile)
	}
	if hasTwin {
		more = append(more, jsonFile)
	}
	return optional(more...)
}
