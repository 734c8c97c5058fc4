package tokenizer

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/support/display"
)

// A Source is the content of a tokenizer's files. Config and Template may be empty.
type Source struct{ Model, Config, Template []byte }

const (
	configFile   = "tokenizer_config.json"
	templateFile = "chat_template.jinja"
	maxFileSize  = 256 << 20
)

var modelFiles = []string{"tokenizer.json", "tokenizer.model", "spiece.model", "sentencepiece.bpe.model"}

// Find reads a tokenizer's file, a folder that holds one, or hf://NAME[@REVISION]. One that is not there gives fs.ErrNotExist.
func Find(ctx context.Context, path string) (Source, error) {
	if name, ok := strings.CutPrefix(path, "hf://"); ok {
		repository, err := openHub(name)
		if err != nil {
			return Source{}, err
		}
		return gather(path, modelFiles, func(file string) ([]byte, error) { return repository.read(ctx, file) })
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

func gather(path string, names []string, read func(file string) ([]byte, error)) (s Source, err error) {
	optional := func(file string) (content []byte) {
		if err == nil {
			if content, err = read(file); errors.Is(err, fs.ErrNotExist) {
				err = nil
			}
		}
		return content
	}
	for i := 0; i < len(names) && s.Model == nil; i++ {
		s.Model = optional(names[i])
	}
	if s.Model == nil {
		return s, cmp.Or(err, fmt.Errorf("%s has none of %s: %w", display.Escape(path), strings.Join(names, ", "), fs.ErrNotExist))
	}
	s.Config, s.Template = optional(configFile), optional(templateFile)
	return s, err
}

// A Config is what stands beside a tokenizer.
type Config struct {
	Template string
	// Tokens has the texts of special tokens by their roles, such as eos_token.
	Tokens map[string]string
}

// ParseConfig reads the configuration and the template.
func (s Source) ParseConfig() (Config, error) {
	c := Config{Template: string(s.Template), Tokens: map[string]string{}}
	var file map[string]any
	if err := json.Unmarshal(s.Config, &file); s.Config != nil && err != nil {
		return c, fmt.Errorf("%s: %w", configFile, err)
	}
	for name, value := range file {
		if object, ok := value.(map[string]any); ok {
			value = object["content"]
		}
		if text, ok := value.(string); ok && strings.HasSuffix(name, "_token") {
			c.Tokens[name] = text
		}
	}
	own, _ := file["chat_template"].(string)
	named, _ := file["chat_template"].([]any)
	for _, entry := range named {
		if object, _ := entry.(map[string]any); object["name"] == "default" {
			own, _ = object["template"].(string)
		}
	}
	c.Template = cmp.Or(c.Template, own)
	return c, nil
}
