package publish

import (
	"encoding/json"
	"errors"
	"strconv"
	"strings"

	"github.com/recordmill/recordmill/internal/filenames"
	"github.com/recordmill/recordmill/internal/tfds"
	"github.com/recordmill/recordmill/shards"
	"github.com/recordmill/recordmill/specs"
)

type metadataFile struct {
	name string
	data []byte
}

func metadataFiles(m *shards.Manifest, spec *specs.Spec) ([]metadataFile, error) {
	features, specErr := spec.MarshalFeatures()
	connectors, connectorsErr := indented(tfds.Features(spec))
	info, infoErr := indented(datasetInfo(m, spec.Description))
	files := []metadataFile{{filenames.Spec, features}, {filenames.Features, connectors}, {filenames.Info, info}}
	for _, leaf := range spec.Leaves() {
		if names := leaf.Feature.Names; names != nil {
			files = append(files, metadataFile{leaf.LabelsFile(), []byte(strings.Join(names, "\n") + "\n")})
		}
	}
	return files, errors.Join(specErr, connectorsErr, infoErr)
}

// datasetInfo is the DatasetInfo proto of TFDS, in its JSON form.
func datasetInfo(m *shards.Manifest, description string) map[string]any {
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
	return map[string]any{"name": m.Name, "version": m.Version, "description": description, "fileFormat": "tfrecord", "splits": splits}
}

func indented(value any) ([]byte, error) {
	data, err := json.MarshalIndent(value, "", " ")
	return append(data, '\n'), err
}
