package infer

import (
	"encoding/json"
	"strings"

	"github.com/recordmill/recordmill/internal/schema"
)

// A hubFeature is one in the metadata that Hugging Face's datasets writes into Parquet and Arrow files.
type hubFeature struct {
	Type    string `json:"_type"`
	Names   []string
	Feature json.RawMessage
	Rate    int `json:"sampling_rate"`
}

func applyHubMetadata(metadata string, features []proposal) {
	var file struct {
		Info struct{ Features json.RawMessage }
	}
	if json.Unmarshal([]byte(metadata), &file) == nil {
		(&proposal{members: features}).applyHubFeature(file.Info.Features)
	}
}

func (f *proposal) applyHubFeature(description json.RawMessage) {
	var own hubFeature
	var list []json.RawMessage
	var members map[string]json.RawMessage
	// Each kind of description fails to be read as the others.
	_, _, _ = json.Unmarshal(description, &own), json.Unmarshal(description, &list), json.Unmarshal(description, &members)
	switch {
	case len(list) == 1:
		f.applyHubFeature(list[0])
	case own.Type != "" && own.Feature != nil:
		f.applyHubFeature(own.Feature)
	case own.Type == "ClassLabel" && own.Names != nil && f.DType.Bits() > 0 && f.Shape == nil:
		label := numberedLabel(own.Names)
		f.DType, f.Type, f.Names, f.IDs, f.comment = "", label.Type, label.Names, label.IDs, ""
		if f.Optional && f.SequenceRank == 0 {
			f.Optional, f.Default = false, "-1"
		}
	case (own.Type == "Image" || own.Type == "Audio") && f.members != nil:
		f.Type, f.members, f.isLeftOut = schema.Type(strings.ToLower(own.Type)), nil, false // the rows have only paths
		f.Media.SampleRate = own.Rate
	default:
		for i := range f.members {
			f.members[i].applyHubFeature(members[f.members[i].Name])
		}
	}
}
