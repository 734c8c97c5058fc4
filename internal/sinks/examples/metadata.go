package examples

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"strings"

	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sinks/shardfile/parquet"
	"github.com/recordmill/recordmill/internal/sinks/tfds"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/storage/container"
	"github.com/recordmill/recordmill/internal/storage/filenames"
	"github.com/recordmill/recordmill/shards"
)

func (e *examples) Metadata(m *shards.Manifest, stored *schema.Spec) (map[string][]byte, error) {
	features, specErr := stored.MarshalFeatures()
	connectors, connectorsErr := indented(tfds.Features(stored))
	files := e.card(m)
	files[filenames.Spec], files[filenames.Features] = features, connectors
	var infoErr error
	if e.container.HoldsExamples() {
		files[filenames.Info], infoErr = indented(datasetInfo(m, stored))
	}
	for _, leaf := range stored.Leaves() {
		if names := leaf.Feature.Names; names != nil {
			files[leaf.LabelsFile()] = []byte(strings.Join(names, "\n") + "\n")
		}
	}
	return files, errors.Join(specErr, connectorsErr, infoErr)
}

// card returns that of a dataset in Parquet, by its name.
func (e *examples) card(m *shards.Manifest) map[string][]byte {
	if e.container.Name != container.Parquet {
		return map[string][]byte{}
	}
	var splits []string
	for _, split := range m.Splits {
		splits = append(splits, split.Name)
	}
	return map[string][]byte{filenames.Card: parquet.Card(m.Name, splits)}
}

func (e *examples) Relist(ctx context.Context, dir string, m *shards.Manifest) (map[string][]byte, error) {
	if !e.container.HoldsExamples() {
		return e.card(m), nil
	}
	var info map[string]any
	if err := storage.ReadJSON(ctx, storage.Join(dir, filenames.Info), &info); err != nil {
		return nil, err
	}
	info["splits"] = splitInfos(m)
	data, err := indented(info)
	return map[string][]byte{filenames.Info: data}, err
}

func splitInfos(m *shards.Manifest) (splits []map[string]any) {
	template := "{DATASET}-{SPLIT}.{FILEFORMAT}-{SHARD_X_OF_Y}"
	if m.Appendable {
		template = "{DATASET}-{SPLIT}.{FILEFORMAT}-{SHARD_INDEX}"
	}

	for _, split := range m.Splits {
		var lengths []string
		for _, shard := range split.Shards {
			lengths = append(lengths, strconv.FormatInt(shard.Records, 10))
		}
		splits = append(splits, map[string]any{"name": split.Name, "numBytes": strconv.FormatInt(split.Bytes, 10), "shardLengths": lengths, "filepathTemplate": template})
	}
	return splits
}

// datasetInfo is the DatasetInfo proto of TFDS, in its JSON form.
func datasetInfo(m *shards.Manifest, spec *schema.Spec) map[string]any {
	info := map[string]any{
		"name": m.Name, "version": m.Version, "description": spec.Description,
		"fileFormat": container.Named(spec.Output.Container).Name, "splits": splitInfos(m),
	}
	if keys := spec.Output.SupervisedKeys; keys[0] != "" {
		info["supervisedKeys"] = map[string]any{"tuple": map[string]any{"items": []map[string]string{{"featureKey": keys[0]}, {"featureKey": keys[1]}}}}
	}
	return info
}

func indented(value any) ([]byte, error) {
	data, err := json.MarshalIndent(value, "", " ")
	return append(data, '\n'), err
}
