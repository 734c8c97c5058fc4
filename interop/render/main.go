// Command render lets the tests try thousands of chat templates without a build for each.
// For every line of JSON with a template and records, it prints a line with a result for each record.
package main

import (
	"encoding/json"
	"io"
	"log"
	"os"

	"github.com/recordmill/recordmill/internal/rules/tokenizer/chat"
)

type request struct {
	Options   chat.Options
	Variables json.RawMessage
	Records   []struct{ Messages, Tools json.RawMessage }
}

type result struct {
	Text string `json:"text"`
	// Trained counts bytes.
	Trained []chat.Span `json:"trained"`
	Error   string      `json:"error,omitempty"`
}

func main() {
	in, out := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	for {
		var next request
		err := in.Decode(&next)
		if err == io.EOF {
			return
		}
		if err == nil {
			err = out.Encode(answer(next))
		}
		if err != nil {
			log.Fatal(err)
		}
	}
}

func answer(asked request) []result {
	results := make([]result, len(asked.Records))
	asked.Options.Variables = asked.Variables
	template, err := chat.New(asked.Options)
	if err != nil {
		for i := range results {
			results[i].Error = err.Error()
		}
		return results
	}
	renderer := template.NewRenderer()
	for i, record := range asked.Records {
		rendered, err := renderer.Render(chat.Input{Messages: record.Messages, Tools: record.Tools})
		results[i] = result{Text: string(rendered.Text), Trained: append([]chat.Span{}, rendered.Trained...)}
		if err != nil {
			results[i].Error = err.Error()
		}
	}
	return results
}
