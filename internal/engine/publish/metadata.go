package publish

import (
	"encoding/json"
	"errors"
	"strconv"
	"strings"

	"github.com/recordmill/recordmill/internal/schema"
	"github.com/recordmill/recordmill/internal/sinks/tfds"
	"github.com/recordmill/recordmill/internal/storage/container"
	"github.com/recordmill/recordmill/internal/storage/filenames"
	"github.com/recordmill/recordmill/shards"
)

type metadataFile struct {
	name string
	data []byte
}

func metadataFiles(m *shards.Manifest, spec *schema.Spec) ([]metadataFile, error) {
	features, specErr := spec.MarshalFeatures()
	spec = spec.Stored()
	connectors, connectorsErr := indented(tfds.Features(spec))
	info, infoErr := indented(datasetInfo(m, spec))
	files := []metadataFile{{filenames.Spec, features}, {filenames.Features, connectors}, {filenames.Info, info}}
	for _, leaf := range spec.Leaves() {
		if names := leaf.Feature.Names; names != nil {
			files = append(files, metadataFile{leaf.LabelsFile(), []byte(strings.Join(names, "\n") + "\n")})
		}
	}
	return files, errors.Join(specErr, connectorsErr, infoErr)
}

// datasetInfo is the DatasetInfo proto of TFDS, in its JSON form.
func datasetInfo(m *shards.Manifest, spec *schema.Spec) map[string]any {
	template := "{DATASET}-{SPLIT}.{FILEFORMAT}-{SHARD_X_OF_Y}"
	if m.Appendable {
		template = "{DATASET}-{SPLIT}.{FILEFORMAT}-{SHARD_INDEX}"
	}
	var splits []map[string]any
	for _, split := range m.Splits {
		var lengths []string
		for _, shard := range split.Shards {
			lengths = append(lengths, strconv.FormatInt(shard.Records, 10))
		}
		splits = append(splits, map[string]any{"name": split.Name, "numBytes": strconv.FormatInt(split.Bytes, 10), "shardLengths": lengths, "filepathTemplate": template})
	}
	info := map[string]any{"name": m.Name, "version": m.Version, "description": spec.Description, "fileFormat": container.Named(spec.Output.Container).Name, "splits": splits}
	if keys := spec.Output.SupervisedKeys; keys[0] != "" {
		info["supervisedKeys"] = map[string]any{"tuple": map[string]any{"items": []map[string]string{{"featureKey": keys[0]}, {"featureKey": keys[1]}}}}
	}
	return info
}

func asJSON(m *shards.Manifest) string {
	data, _ := json.Marshal(m) // it has been written before
	return string(data)
}

func indented(value any) ([]byte, error) {
	data, err := json.MarshalIndent(value, "", " ")
	return append(data, '\n'), err
}
