package tokenizer

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

type files map[string]string

// found writes a folder with a model of the test data, and reads it.
func found(t *testing.T, model string, beside files) Source {
	t.Helper()
	dir := t.TempDir()
	write := func(name, content string) {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	own := "tokenizer" + filepath.Ext(model)
	write(own, string(testdata(t, model)))
	for name, content := range beside {
		write(name, content)
	}
	source, err := Find(t.Context(), filepath.Join(dir, own))
	if err != nil {
		t.Fatal(err)
	}
	return source
}

func TestTheConfigComesFromAllTheFiles(t *testing.T) {
	named := `{"chat_template": [{"name": "default", "template": "a"}, {"name": "tool_use", "template": "b"}]}`
	none := map[string]string{}
	for _, c := range []struct {
		beside files
		want   Config
	}{
		{files{configFile: named, jsonTemplateFile: `{"chat_template": "c"}`}, Config{"a", "b", none, nil}},
		{files{configFile: named, templateFile: "c\r\n"}, Config{"c\n", "", none, nil}},
		{files{templateFile: "c", toolTemplateFile: "d"}, Config{"c", "d", none, nil}},
		{files{configFile: `{"chat_template": null}`, jsonTemplateFile: `{"chat_template": "c"}`}, Config{"c", "", none, nil}},
		{
			files{
				configFile:  `{"eos_token": "<a>", "add_bos_token": true, "pad_token": null}`,
				specialFile: `{"eos_token": {"content": "<b>"}, "additional_special_tokens": ["<c>"]}`,
			},
			Config{"", "", map[string]string{"eos_token": "<b>"}, []string{"<c>"}},
		},
		{
			files{configFile: `{"eos_token": "<a>", "added_tokens_decoder": {}}`, specialFile: `{"eos_token": "<b>"}`},
			Config{"", "", map[string]string{"eos_token": "<a>"}, nil},
		},
		{
			files{configFile: `{"tokenizer_class": "Qwen2TokenizerFast", "unk_token": null, "pad_token": "<a>"}`},
			Config{"", "", map[string]string{"eos_token": "<|endoftext|>", "pad_token": "<a>"}, nil},
		},
	} {
		if _, got, err := Load(found(t, "qwen.json", c.beside)); err != nil || !reflect.DeepEqual(got, c.want) {
			t.Errorf("%v: got %+v, %v; want %+v", c.beside, got, err, c.want)
		}
	}
}

func TestTheFoldersTokensAreFoundAndStored(t *testing.T) {
	listed := `{"added_tokens_decoder": {"500": {"content": "<new>", "special": true, "rstrip": true}}}`
	for _, c := range []struct {
		model  string
		beside files
		text   string
		want   []int64
	}{
		{"mistral.json", files{configFile: listed}, "<new>  <s>", []int64{500, 1}},
		{"mistral.json", files{specialFile: `{"pad_token": "<new>"}`}, "<new><s>", []int64{500, 1}},
		{"mistral.json", files{addedFile: `{"<new>": 500}`}, "<new><s>", []int64{500, 1}},
		{"llama2.model", files{configFile: listed}, "<new>  <s>", []int64{500, 1}},
		{"llama2.model", files{configFile: strings.Replace(listed, "500", "499", 1)}, "<new><s>", []int64{499, 1}},
	} {
		source := found(t, c.model, c.beside)
		own, _, err := Load(source)
		if err != nil {
			t.Fatal(err)
		}
		if got, _, err := own.NewEncoder(false).Append(nil, []byte(c.text)); err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%v: got %v, %v; want %v", c.beside, got, err, c.want)
		}
		if stored, err := Parse(own.File()); err != nil || string(stored.Decode(c.want)) != "<new><s>" {
			t.Errorf("%v: the stored file does not give the text back: %v", c.beside, err)
		}
		if source.Hash(false) == (Source{Model: source.Model}).Hash(false) {
			t.Errorf("%v: the hash is that of the model alone", c.beside)
		}
	}
}

func TestOnlyAConfiguredModelHasSpecialTokens(t *testing.T) {
	for want, beside := range []files{nil, {templateFile: "<s>"}} {
		own, _, err := Load(found(t, "llama2.model", beside))
		if err != nil {
			t.Fatal(err)
		}
		if _, special, _ := own.NewEncoder(false).Append(nil, []byte("<s>a")); special != want {
			t.Errorf("%v: got %d special tokens, want %d", beside, special, want)
		}
	}
}

func TestTheHashIgnoresWhatChangesNothing(t *testing.T) {
	config := `{"eos_token": "</s>", "bos_token": "<s>"}`
	for _, model := range []string{"mistral.json", "llama2.model"} {
		source := found(t, model, files{configFile: config, specialFile: config})
		want := fmt.Sprintf("%x with %.8x", sha256.Sum256(source.Model), sha256.Sum256([]byte(config)))
		if got := source.Hash(true); got != want {
			t.Errorf("%s: got %s, want %s", model, got, want)
		}
		if found(t, model, files{configFile: config, toolTemplateFile: "a"}).Hash(true) == want {
			t.Errorf("%s: the hash ignores the template for tools", model)
		}
	}
}

func TestAConfigurationThatOverridesTheModelChangesTheHash(t *testing.T) {
	plain := found(t, "bert.json", nil).Hash(false)
	for config, wantsOther := range map[string]bool{
		`{"do_lower_case": true}`:                                                false,
		`{"do_lower_case": false, "tokenizer_class": "BertTokenizer"}`:           true,
		`{"do_lower_case": false, "tokenizer_class": "PreTrainedTokenizerFast"}`: false,
	} {
		if isOther := found(t, "bert.json", files{configFile: config}).Hash(false) != plain; isOther != wantsOther {
			t.Errorf("%s: another hash is %v, want %v", config, isOther, wantsOther)
		}
	}
}

func TestAContradictionThatHasNoOneMeaningIsRefused(t *testing.T) {
	for _, c := range []struct {
		model, class, key string
		value, isRefused  bool
	}{
		{"bert.json", "", "do_lower_case", false, true},
		{"bert.json", "DPRReaderTokenizer", "do_lower_case", false, true},
		{"bert.json", "DPRReaderTokenizer", "do_lower_case", true, false},
		{"qwen.json", "GPT2Tokenizer", "add_prefix_space", true, true},
		{"qwen.json", "Qwen2Tokenizer", "add_prefix_space", true, true},
		{"qwen.json", "Qwen2Tokenizer", "add_prefix_space", false, false},
		{"qwen.json", "LlamaTokenizerFast", "add_prefix_space", true, false},
		{"mistral.json", "LlamaTokenizer", "add_prefix_space", false, true},
		{"mistral.json", "LlamaTokenizer", "add_prefix_space", true, false},
		{"unigram.json", "AlbertTokenizer", "do_lower_case", true, true},
		{"unigram.json", "BertTokenizer", "do_lower_case", true, false},
	} {
		config := fmt.Sprintf(`{"tokenizer_class": %q, %q : %t }`, c.class, c.key, c.value)
		_, _, err := Load(found(t, c.model, files{configFile: config}))
		if (err != nil) != c.isRefused || err != nil && !strings.Contains(err.Error(), "has "+c.key) {
			t.Errorf("%s beside %s: got %v", config, c.model, err)
		}
	}
}

func TestAFolderThatCannotBeFollowedIsRefused(t *testing.T) {
	for want, beside := range map[string]files{
		`it is for "XLMRoberta"`:               {configFile: `{"tokenizer_class": "XLMRobertaTokenizer"}`},
		`it is for "xlm-roberta"`:              {networkFile: `{"model_type": "xlm-roberta"}`},
		`"<s>" is listed as 0 and would be 1`:  {configFile: `{"added_tokens_decoder": {"0": {"content": "<s>"}}}`},
		`is listed as 700 and would be 500`:    {addedFile: `{"<new>": 700}`},
		`in tokenizer.json and 0 in the model`: {jsonFile: string(testdata(t, "unigram.json"))},
		`special_tokens_map.json: `:            {specialFile: `{"eos_token": `},
		`tokenizer_config.json: `:              {configFile: `{"added_tokens_decoder": [`},
	} {
		if _, _, err := Load(found(t, "llama2.model", beside)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func FuzzLoad(f *testing.F) {
	models := [][]byte{testdata(f, "mistral.json"), testdata(f, "llama2.model")}
	f.Add([]byte(`{"tokenizer_class": "LlamaTokenizer", "added_tokens_decoder": {"500": {"content": "<a>"}}, "legacy": true}`))
	f.Add([]byte(`{"eos_token": "<a>", "extra_special_tokens": {"b_token": "<b>"}, "chat_template": [{"name": "default"}]}`))
	f.Fuzz(func(t *testing.T, config []byte) {
		for _, model := range models {
			source := Source{Model: model, Beside: map[string][]byte{specialFile: config}}
			if err := source.readBeside(func(file string) ([]byte, error) {
				if file != configFile {
					return nil, fs.ErrNotExist
				}
				return config, nil
			}, false); err != nil {
				t.Fatal(err)
			}
			own, _, err := Load(source)
			if err != nil {
				continue
			}
			if stored, err := Parse(own.File()); err != nil || stored.Size() != own.Size() {
				t.Fatal("the stored file differs", err)
			}
		}
	})
}
