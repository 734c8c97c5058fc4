package operators

import (
	"fmt"
	"strings"
	"testing"

	"github.com/recordmill/recordmill/internal/operators/operator"
)

func TestWrongShortKeys(t *testing.T) {
	for text, want := range map[string]string{
		"features: {x: {dtype: int8, max_length: 2}}":                                         "max_length is only for a sequence",
		"features: {x: {dtype: int8, sequence_rank: 1, pad: 0}}":                              "need a max_length",
		"features: {x: {dtype: int8, sequence_rank: 1, max_length: 2, pad: 999}}":             "pad does not fit",
		"features: {x: {dtype: int8, sequence_rank: 2, max_length: 2, pad: 0}}":               "every dimension inside the sequence needs a length",
		"features: {x: {dtype: int8, sequence_rank: 1, max_length: 2, pad: 0}, x_mask: int8}": "would share the key x_mask",
		"features: {x: {dtype: int8, store: false}}":                                          "at least one feature must be stored",
		"features: {x: {dtype: float32, value: pow(2, 3)}}":                                   "put the expression in single quotes",
		"features:\n  x:\n    value: a ? 1 : 2":                                               "put an expression in single quotes",
		"features: {x: {dtype: int8, scale: z_score}}":                                        "scale is only for floats",
		"features: {x: {type: class_label, names: [a], unknown: b}}":                          "unknown must be one of the names",
		"features: {x: int8}\ndedup: {by: y}":                                                 `there is no feature "y"`,
		"features: {x: int8, y: {dtype: int8, optional: true}}\ngroup: {by: x}":               "a gap cannot be stored",
		"features: {x: int8}\npack: {length: 8}":                                              "pack needs every stored feature to be a sequence",
		"features: {x: int8}\noutput: {supervised_keys: [x, y]}":                              `no stored feature is named "y"`,
		"features: {x: int8}\ninput: {lookups: {t: {paths: t.csv, by: x}}}":                   "no feature reads the lookup",
	} {
		spec, err := Loader(nil).Parse([]byte("name: a\n" + text))
		if err == nil {
			_, err = Compile(&operator.Env{Spec: spec})
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s:\n got %v\nwant %s", text, err, want)
		}
	}
}

func TestALabelThatLosesValuesIsNoKey(t *testing.T) {
	const (
		features = "name: a\nfeatures: {k: {type: class_label, %s, unknown: o}, raw: {dtype: string, from: k, store: false}, v: {dtype: string, from: [t, v]}}\n"
		keys     = "input: {lookups: {t: {paths: t.csv, by: %s, key: k}}}\ndedup: {by: %s}"
	)
	for _, c := range []struct{ classes, lookupBy, dedupBy, want string }{
		{"names: [o, cat]", "k", "raw", `the lookup "t" would take all its unknown values for one key`},
		{"names: [o, cat]", "raw", "k", "dedup would take all its unknown values for one key"},
		{"names: [o, cat]", "raw", "raw", "<nil>"},
		{"learn: true", "k", "k", "<nil>"},
	} {
		spec, err := Loader(nil).Parse(fmt.Appendf(nil, features+keys, c.classes, c.lookupBy, c.dedupBy))
		if err == nil {
			_, err = Compile(&operator.Env{Spec: spec})
		}
		if !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%v: got %v", c, err)
		}
	}
}
