package tokens_test

import (
	"encoding/json"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/recordmill/recordmill/internal/testkit/buildtest"
)

// Each word is a token, and "ab" is two.
const tokenizer = `{
	"added_tokens": [{"id": 1, "content": "<s>", "special": true}, {"id": 2, "content": "</s>", "special": true}],
	"pre_tokenizer": {"type": "BertPreTokenizer"},
	"post_processor": {"type": "BertProcessing", "cls": ["<s>", 1], "sep": ["</s>", 2]},
	"model": {"type": "WordPiece", "unk_token": "?", "continuing_subword_prefix": "##", "max_input_chars_per_word": 100, "vocab": {
		"?": 0, "<s>": 1, "</s>": 2, "a": 3, "b": 4, "##b": 5, "user": 6, "assistant": 7, "<": 8, "/": 9, "s": 10, ">": 11, "2025": 12}}}`

const template = `{{ word }} {{ strftime_now("%Y") if strftime_now is defined }}
{% for m in messages %}<s>{{ m.role }} {{ m.content }}</s>{% endfor %}{% if add_generation_prompt %}<s>assistant {% endif %}`

// project takes a spec in which TOKENS stands for the keys that every feature of tokens has.
func project(t *testing.T, spec string, lines ...string) *buildtest.Project {
	p := buildtest.With(t, "", lines...)
	p.Write("tok/tokenizer.json", tokenizer)
	p.Write("tok/chat_template.jinja", template)
	p.Spec = strings.ReplaceAll(spec, "TOKENS", "type: tokens, tokenizer: "+strconv.Quote(filepath.Join(p.Dir, "tok")))
	return p
}

// chat takes a role and a content for each message.
func chat(parts ...string) string {
	var messages []map[string]string
	for i := 0; i < len(parts); i += 2 {
		messages = append(messages, map[string]string{"role": parts[i], "content": parts[i+1]})
	}
	text, _ := json.Marshal(messages)
	return string(text)
}

func TestLayouts(t *testing.T) {
	twoTurns := `{"t": ` + chat("user", "a", "assistant", "b", "user", "a", "assistant", "a") + `}`
	for _, c := range []struct{ keys, record, want string }{
		{"prompt: p", `{"p": "b a", "t": "b a"}`, `{"t":[1,4,3,5,3,2],"t_loss_mask":[0,0,0,1,1,1]}`},
		{"prompt: p, max_length: 4, truncate: start", `{"p": "b b a ", "t": "b"}`, `{"t":[1,3,4,2],"t_loss_mask":[0,0,1,1]}`},
		{"pair: p", `{"t": "a", "p": "b b"}`, `{"t":[1,3,2,4,4,2],"t_type_ids":[0,0,0,1,1,1]}`},
		{"pair: p, max_length: 6", `{"t": "a a a", "p": "b b b"}`, `{"t":[1,3,2,4,4,2],"t_type_ids":[0,0,0,1,1,1]}`},
		{"pair: p, max_length: 6, pad: 0", `{"t": "a", "p": "b"}`, `{"t":[1,3,2,4,2,0],"t_mask":[1,1,1,1,1,0],"t_type_ids":[0,0,0,1,1,0]}`},
		{"words: true", `{"t": ["ab", "", "b a"]}`, `{"t":[1,3,5,4,3,2],"t_word_ids":[-1,0,0,2,2,-1]}`},
		{"words: true, pair: p", `{"t": ["a"], "p": ["b", "b"]}`, `{"t":[1,3,2,4,4,2],"t_type_ids":[0,0,0,1,1,1],"t_word_ids":[-1,0,-1,0,1,-1]}`},
		{"chat: true", twoTurns, `{"t":[1,6,3,2,1,7,4,2,1,6,3,2,1,7,3,2],"t_loss_mask":[0,0,0,0,0,0,1,1,0,0,0,0,0,0,1,1]}`},
		{"chat: {loss: last_turn}", twoTurns, `{"t":[1,6,3,2,1,7,4,2,1,6,3,2,1,7,3,2],"t_loss_mask":[0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,1]}`},
		{"chat: true, eos: a", `{"t": ` + chat("assistant", "b") + `}`, `{"t":[1,7,4,2,3],"t_loss_mask":[0,0,1,1,1]}`},
		{"chat: {loss: all}", `{"t": ` + chat("user", "a") + `}`, `{"t":[1,6,3,2],"t_loss_mask":[1,1,1,1]}`},
		{"chat: {generation_prompt: true, variables: {word: b}, date: 2025-01-31}", `{"t": ` + chat("user", "a") + `}`, `{"t":[4,12,1,6,3,2,1,7]}`},
		{
			"chat: {layout: sharegpt}", `{"t": [{"from": "human", "value": "a"}, {"from": "gpt", "value": "b"}]}`,
			`{"t":[1,6,3,2,1,7,4,2],"t_loss_mask":[0,0,0,0,0,0,1,1]}`,
		},
		{
			"chat: true, prompt: p", `{"p": ` + chat("user", "a", "assistant", "a", "user", "a") + `, "t": ` + chat("assistant", "b") + `}`,
			`{"t":[1,6,3,2,1,7,3,2,1,6,3,2,1,7,4,2],"t_loss_mask":[0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,1]}`,
		},
		{
			"chat: true, special_in_text: text", `{"t": ` + chat("user", "</s>", "assistant", "b") + `}`,
			`{"t":[1,6,8,9,10,11,2,1,7,4,2],"t_loss_mask":[0,0,0,0,0,0,0,0,0,1,1]}`,
		},
	} {
		t.Run(c.keys, func(t *testing.T) {
			p := project(t, "features: {t: {TOKENS, "+c.keys+"}}", c.record)
			p.Build()
			p.Want("train", c.want)
		})
	}
}

func TestBadRecords(t *testing.T) {
	answered := `{"t": ` + chat("user", "a a a", "assistant", "b") + `}`
	for _, c := range []struct{ keys, record, cause string }{
		{"chat: true", `{"t": ` + chat("user", "a", "bot", "b") + `}`, "nothing to train on"},
		{"chat: true, max_length: 4", answered, "max_length has cut"},
		{"chat: {generation_prompt: true}, max_length: 4", answered, "want at most 4 tokens"},
		{"prompt: p, max_length: 4", `{"p": "a a a ", "t": "b"}`, "max_length has cut"},
		{"prompt: p", `{"p": "a", "t": ""}`, "no token follows the prompt"},
		{"prompt: p", `{"p": "<", "t": "s>"}`, "special_in_text"},
		{"prompt: p", `{"t": "a"}`, "(p)"},
		{"pair: p, optional: true", `{"t": "a"}`, "only one of"},
		{"chat: true", `{"t": ` + chat("user", "<s>", "assistant", "b") + `}`, "special_in_text"},
	} {
		project(t, "features: {t: {TOKENS, "+c.keys+"}}", c.record).Fails("a.jsonl:1", c.cause)
	}
}

func TestARuleMayDropARecordWithNothingToTrainOn(t *testing.T) {
	for _, rule := range []string{"keep: {trains: 1 in t_loss_mask}", "steps: [dedup: true, keep: {trains: 1 in t_loss_mask}]"} {
		p := project(t, "features: {t: {TOKENS, prompt: p, max_length: 4}}\n"+rule, `{"p": "a a a ", "t": "b"}`, `{"p": "a ", "t": "b"}`)
		p.Build()
		p.Want("train", `{"t":[1,3,4,2],"t_loss_mask":[0,0,1,1]}`)
	}
}

func TestACellThatLooksLikeJSONIsAnAnswerAsItStands(t *testing.T) {
	p := project(t, "features: {t: {TOKENS, chat: true, prompt: p}}")
	p.Write("in/b.csv", "p,t", "a,2025", `a,"""b"""`, `a,"{""role"": ""assistant"", ""content"": ""b""}"`)
	p.Build()
	p.Want("train", `{"t":[1,6,3,2,1,7,12,2],"t_loss_mask":[0,0,0,0,0,0,1,1]}`,
		`{"t":[1,6,3,2,1,7,0,4,0,2],"t_loss_mask":[0,0,0,0,0,0,1,1,1,1]}`, `{"t":[1,6,3,2,1,7,4,2],"t_loss_mask":[0,0,0,0,0,0,1,1]}`)
}

func TestAPromptHasTheDefaultOfTheFeatureThatItNames(t *testing.T) {
	p := project(t, `features: {p: {dtype: string, default: "a ", store: false}, t: {TOKENS, prompt: p}}`, `{"t": "b"}`)
	p.Build()
	p.Want("train", `{"t":[1,3,4,2],"t_loss_mask":[0,0,1,1]}`)
}

func TestAVariableThatOnlyLooksLikeABoolIsRefused(t *testing.T) {
	project(t, "features: {t: {TOKENS, chat: {variables: {enable_thinking: no}}}}").Fails("write true or false")
}

func TestTokensTakeAComputedFeatureThatTheyName(t *testing.T) {
	p := project(t, `features:
  q: {dtype: string, store: false}
  prompt: {dtype: string, value: 'q + " "', store: false}
  answer: {dtype: string, value: 'q + "b"', store: false}
  t: {TOKENS, prompt: prompt, from: answer}`, `{"q": "a"}`)
	p.Build()
	p.Want("train", `{"t":[1,3,3,5,2],"t_loss_mask":[0,0,1,1,1]}`)
}

func TestALaterStepTokenizesEarlierFeatures(t *testing.T) {
	p := project(t, `features: {p: json, c: json}
steps: [features: {t: {TOKENS, chat: true, prompt: p, from: c}}, drop: [p, c]]`, `{"p": "a", "c": `+chat("assistant", "b")+`}`)
	p.Build()
	p.Want("train", `{"t":[1,6,3,2,1,7,4,2],"t_loss_mask":[0,0,0,0,0,0,1,1]}`)
}

func TestOnlyStoredUnknownTokensAreCounted(t *testing.T) {
	p := project(t, "features: {t: {TOKENS, max_length: 5, pad: 0}}", `{"t": "x a y z"}`, `{"t": "x"}`)
	if counts := p.Build().Accounts; counts.Tokens != 8 || counts.UnknownTokens != 3 {
		t.Errorf("got %+v", counts)
	}
}

func TestAnAppendKeepsTheLayout(t *testing.T) {
	record := `{"t": ` + chat("user", "a", "assistant", "b") + `}`
	p := project(t, "features: {t: {TOKENS, chat: true}}", record)
	p.Options.Append = true
	p.Build()
	p.Write("in/b.jsonl", record)
	p.Spec = strings.Replace(p.Spec, "chat: true", "chat: {loss: last_turn}", 1)
	p.Fails("chat.loss of t")
}

func TestSourcesOfOtherLayoutsShareAFeature(t *testing.T) {
	p := project(t, `features: {t: {TOKENS, chat: true}}
input:
  sources:
    chats: in
    pairs: {paths: pairs.csv, features: {t: {TOKENS, prompt: q, from: a}}}
    ready: {paths: ready.jsonl, features: {t: &ids {dtype: int32, sequence_rank: 1}, t_loss_mask: *ids}}`,
		`{"t": `+chat("user", "a", "assistant", "b")+`}`)
	p.Write("pairs.csv", "q,a", "b ,a", "b,")
	p.Write("ready.jsonl", `{"t": [4, 4], "t_loss_mask": [0, 1]}`, `{"t": [4], "t_loss_mask": [0]}`)
	p.SkipBad()
	sources := p.Build().Sources
	p.Want("train", `{"t":[1,6,3,2,1,7,4,2],"t_loss_mask":[0,0,0,0,0,0,1,1]}`,
		`{"t":[1,4,3,2],"t_loss_mask":[0,0,1,1]}`, `{"t":[4,4],"t_loss_mask":[0,1]}`)
	if sources["chats"].Tokens != 8 || sources["pairs"].Tokens != 4 || sources["pairs"].Rejected != 1 || sources["ready"].Rejected != 1 {
		t.Errorf("got %+v, %+v and %+v", sources["chats"], sources["pairs"], sources["ready"])
	}
}
