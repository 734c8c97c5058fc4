package schema

import (
	"net/url"
	"slices"

	"github.com/recordmill/recordmill/internal/storage/address"
	"github.com/recordmill/recordmill/internal/support/display"
)

// ReadsTopics reports whether any of the paths names a topic of Kafka.
func (in *Input) ReadsTopics() bool {
	return slices.ContainsFunc(in.AllSplits(), func(s Split) bool { return slices.ContainsFunc(s.Paths, address.IsTopic) })
}

func (s *Spec) checkTopics(problems *Problems) {
	in := &s.Input
	if registry, err := url.Parse(in.SchemaRegistry); in.SchemaRegistry != "" && (err != nil || registry.Scheme != "http" && registry.Scheme != "https" || registry.User != nil) {
		problems.Add(s.at.Of("input.schema_registry"), "input.schema_registry must be an http:// or https:// URL; a user goes in SCHEMA_REGISTRY_USERNAME and SCHEMA_REGISTRY_PASSWORD")
	}
	if !in.ReadsTopics() || in.Sources != nil {
		return
	}
	if !slices.Contains([]string{"", "json", "jsonl", "avro", TFRecord, "text"}, in.Format) || in.Records != "" || in.Orient != "" {
		problems.Add(s.at.Of("input.format"), "a topic's message is one record in the format json, avro, text, or tfrecord for an Example, and has no input.records or input.orient")
	}
	for _, split := range in.Splits {
		seen := map[string]bool{}
		for _, path := range split.Paths {
			if !address.IsTopic(path) {
				continue
			}
			at, err := address.Parse(path)
			if err != nil {
				problems.Add(s.at.Of("input"), "%v", err)
			} else if seen[at.Topic] {
				problems.Add(s.at.Of("input"), "the split %s names the topic %s twice", split.Name, display.Quote(at.Topic))
			}
			seen[at.Topic] = true
		}
	}
}
