//go:build python

package pairs

func init() {
	operators = append(operators, operator{name: "python", steps: `
  - python: {function: "code.py:shout", takes: text, features: {text: string}}`})
	kindsOfSource = append(kindsOfSource, kindOfSource{name: "python", start: inFiles(`{paths: in, python: "code.py:read"}`, ".dat", asJSON)})
}
