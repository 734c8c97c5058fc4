package parquet

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/recordmill/recordmill/internal/schema"
)

// describe returns the features as Hugging Face's datasets keeps them in a file's metadata.
func describe(spec *schema.Spec) string {
	return `{"info":{"features":` + describeGroup(spec.Features) + `}}`
}

// describeGroup keeps the order of the features, which a map would lose.
func describeGroup(features []schema.Feature) string {
	var members []string
	for i := range features {
		members = append(members, asJSON(features[i].Name)+":"+describeFeature(&features[i]))
	}
	return "{" + strings.Join(members, ",") + "}"
}

var arrowTypes = map[schema.DType]string{schema.Bytes: "binary", schema.BFloat16: "float32"}

func describeFeature(f *schema.Feature) string {
	var inner string
	switch {
	case f.IsGroup():
		inner = describeGroup(f.Features)
	case isImage(f):
		inner = `{"_type":"Image"}`
	case f.Names != nil:
		inner = `{"_type":"ClassLabel","names":` + asJSON(f.Names) + `}`
	default:
		dtype := schema.LeavesOf(*f)[0].DType
		name, isOther := arrowTypes[dtype]
		if !isOther {
			name = string(dtype)
		}
		inner = `{"_type":"Value","dtype":"` + name + `"}`
	}
	// Every version of the library reads this form of a list alike.
	return strings.Repeat("[", len(f.Dims())) + inner + strings.Repeat("]", len(f.Dims()))
}

func asJSON(value any) string {
	data, _ := json.Marshal(value) // texts always can be
	return string(data)
}

// Card returns the README.md from which datasets and the Hub take a folder's splits.
func Card(name string, splits []string) []byte {
	card := []byte("---\nconfigs:\n- config_name: default\n  data_files:\n")
	for _, split := range splits {
		card = fmt.Appendf(card, "  - split: %q\n    path: %s-%s-*.parquet\n", split, name, split)
	}
	return fmt.Appendf(card, "---\n\n# %s\n\nMade by Recordmill. spec.yaml describes the features.\n", name)
}
