package sources

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"testing"
)

// Whichever field of a piece is set, one that is added later too, the piece comes back whole.
func TestARangeSurvivesJSON(t *testing.T) {
	var pieces Range
	for i := range 3 {
		pieces = append(pieces, Whole(File{Path: fmt.Sprintf("a.tar/%d", i), RootLength: 2, Version: fmt.Sprintf("v#%d", i), Ordinal: i, Size: int64(i)}))
	}
	if encoded, _ := json.Marshal(pieces); bytes.Count(encoded, []byte(`"Split"`)) != 1 {
		t.Errorf("the files do not share their fields: %s", encoded)
	}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[Piece]()) {
		own := slices.Clone(pieces)
		switch v := reflect.ValueOf(&own[1]).Elem().FieldByIndex(field.Index); {
		case !field.IsExported() || field.Anonymous:
			continue
		case field.Name == "RawPath":
			own[1].Path += "\xff"
		case v.CanInt():
			v.SetInt(4)
		case v.CanUint():
			v.SetUint(4)
		case v.Kind() == reflect.Bool:
			v.SetBool(true)
		case v.Kind() == reflect.String:
			v.SetString("other")
		case field.Name == "Table":
			own[1].Table.Partition = "other"
		default:
			v.Set(reflect.New(v.Type().Elem()))
		}
		var got Range
		encoded, err := json.Marshal(own)
		if err = cmp.Or(err, json.Unmarshal(encoded, &got)); err != nil || !reflect.DeepEqual(got, own) {
			t.Errorf("with %s, %s comes back as %+v: %v", field.Name, encoded, got, err)
		}
	}
}
