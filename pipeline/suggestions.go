package main

import (
	"regexp"
	"strings"

	"github.com/recordmill/recordmill/internal/support/display"
)

// recordsName matches files that hold records. It leaves out .json, since JSON is YAML and so may be a spec.
var recordsName = regexp.MustCompile(`(?i)\.(jsonl|ndjson|csv|tsv|parquet|avro|tfrecord)(\.(gz|zst|bz2))?$`)

func isYAML(path string) bool {
	return strings.HasSuffix(path, ".yaml") || strings.HasSuffix(path, ".yml")
}

func suggestSpecFlag(path string) string {
	return "; did you mean --spec=" + display.Escape(path) + "?"
}

func suggestInfer(path string) string {
	return `; "recordmill infer ` + display.Escape(path) + ` > spec.yaml" writes a spec`
}

// suggestForArgument guesses what was meant by an argument of build or check, which take only flags.
func suggestForArgument(arg string) string {
	switch {
	case isYAML(arg):
		return suggestSpecFlag(arg)
	case arg == "true" || arg == "false":
		return "; a switch takes its value after =, as in --shuffle=" + arg
	}
	return "; give files with --input, and put a glob in quotes"
}
