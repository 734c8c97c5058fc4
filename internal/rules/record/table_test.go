package record

import (
	"fmt"
	"testing"

	"github.com/recordmill/recordmill/internal/values"
)

func TestAProgramMayNeedAllItsColumns(t *testing.T) {
	spec := parseFeatures(t, "{g: {features: {id: int64}}, city: {dtype: string, default: x}}")
	lenient, err := Compile(spec)
	if err != nil {
		t.Fatal(err)
	}
	strict, err := lenient.NeedingAllColumns().ForDataset(spec)
	if err != nil {
		t.Fatal(err)
	}
	const lacks = `feature "city": no column is named "city"; did you mean "citty"? (the columns are g.id, citty`
	for want, table := range map[string]*values.Table{
		lacks + "; for a file with no header set columns)": {Columns: []string{"g.id", "citty"}},
		lacks + ")": {Columns: []string{"g.id"}, Unread: []string{"citty"}, IsTyped: true},
		"<nil>":     {Columns: []string{"g.id", "city"}, IsTyped: true},
	} {
		if err := strict.NewConverter().bindColumns(table); fmt.Sprint(err) != want {
			t.Errorf("got %v, want %s", err, want)
		}
		if err := lenient.NewConverter().bindColumns(table); err != nil {
			t.Error(err)
		}
	}
}
