package main

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sinks/tfds"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/container"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/shards"
)

// howToLoad ends a build's summary.
func howToLoad(spec *schema.Spec, m *shards.Manifest) string {
	if m.Container == container.Megatron {
		return "Give Megatron:\n" + megatronFlags(spec.Output.Dir, m)
	}
	return "Load it in Python:\n" + pythonLines(spec, m)
}

// megatronFlags lists each split's shards without weights, so that Megatron draws from them by their sizes.
func megatronFlags(dir string, m *shards.Manifest) string {
	var lines []string
	for _, split := range m.Splits {
		flag := map[string]string{"train": "--train-data-path", "validation": "--valid-data-path", "test": "--test-data-path"}[split.Name]
		if flag == "" || len(m.Splits) == 1 {
			flag = "--data-path"
		}
		for _, shard := range split.Shards {
			flag += " " + shellWord(storage.Join(dir, strings.TrimSuffix(shard.Name, ".bin")))
		}
		lines = append(lines, "  "+flag)
	}
	return strings.Join(lines, "\n")
}

var plainWord = regexp.MustCompile(`^[\w./:=@+-]+$`)

func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(display.Escape(text), "'", `'\''`) + "'"
}

var globEscaper = strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]")

func pythonLines(spec *schema.Spec, m *shards.Manifest) string {
	split := cmp.Or(m.Split(schema.DefaultSplit), &m.Splits[0]).Name
	if m.Container == container.Parquet {
		return fmt.Sprintf("  import datasets\n  ds = datasets.load_dataset(%s, split=%q)", strconv.Quote(spec.Output.Dir), split)

	}
	isLoadable := len(tfds.Warnings(spec)) == 0
	if m.Container == schema.ArrayRecord && isLoadable {
		return fmt.Sprintf("  import tensorflow_datasets as tfds\n  source = tfds.builder_from_directory(%s).as_data_source(split=%q)", strconv.Quote(spec.Output.Dir), split)
	} else if m.Container == schema.ArrayRecord {
		files := strconv.Quote(storage.Join(globEscaper.Replace(spec.Output.Dir), m.Name+"-"+split+".array_record-*"))
		return fmt.Sprintf("  import glob, grain\n  source = grain.sources.ArrayRecordDataSource(sorted(glob.glob(%s)))", files)
	} else if isLoadable {
		return fmt.Sprintf("  import tensorflow_datasets as tfds\n  ds = tfds.builder_from_directory(%s).as_dataset(split=%q)", strconv.Quote(spec.Output.Dir), split)
	}
	// The last character keeps the indexes out.
	files := strconv.Quote(storage.Join(globEscaper.Replace(spec.Output.Dir), m.Name+"-"+split+".tfrecord-*[0-9]"))
	compression := strings.ToUpper(strings.TrimPrefix(m.Compression, "none"))
	return fmt.Sprintf("  import tensorflow as tf\n  ds = tf.data.TFRecordDataset(sorted(tf.io.gfile.glob(%s)), %q)", files, compression)
}
