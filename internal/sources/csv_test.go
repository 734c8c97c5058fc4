package sources_test

import "testing"

func TestCSVCells(t *testing.T) {
	const numbers = "a: {dtype: int64, optional: true}, b: {dtype: bool, optional: true}, c: string"
	check(t, fileCase{file: "a.csv", features: "a: string, b: string"}, []fileCase{
		{name: "quoted", content: "a,b\n\"1,\n\r\n2\",\"say \"\"hi\"\"\"\n", want: `{"a":"1,\n\r\n2","b":"say \"hi\""}`},
		{name: "a quote inside a cell", content: "a,b\n5\" nail,x\n1,2\n", want: `{"a":"5\" nail","b":"x"}` + "\n" + `{"a":"1","b":"2"}`},
		{name: "lines are counted inside cells", content: "a,b\n\"x\ny\",1\n2\n", want: `{"a":"x\ny","b":"1"}` + "\na.csv:4: want 2 cells, got 1…"},
		{name: "too many cells", content: "a,b\n1,2,3\n", want: "a.csv:2: want 2 cells, got 3…"},
		{name: "text after a quote", content: "a,b\n\"x\" y,1\n", want: "a.csv:2: text follows…input.quote: none…"},
		{name: "unclosed quote", content: "a,b\n\"x,1\ny,2\n", want: "a.csv:2: a quote is opened and never closed, so the rest of the file…input.quote: none"},
		{
			name: "raw TSV", file: "a.tsv", input: "quote: none", content: "a\tb\n\"x\t1\ny\"\t\"2\"\n",
			want: `{"a":"\"x","b":"1"}` + "\n" + `{"a":"y\"","b":"\"2\""}`,
		},
		{name: "groups", features: "g: {features: {x: int64, y: int64}}", content: "g/x,g.y\n1,2\n", want: `{"g":{"x":1,"y":2}}`},
		{
			name: "lists", features: "a: {dtype: int64, shape: [2]}, b: {dtype: string, sequence_rank: 2}",
			content: "a,b\n\"[1, 2]\",\"[[\"\"x\"\"], []]\"\n[1],[]\n", want: `{"a":[1,2],"b":[["x"],[]]}` + "\n" + `a.csv:3: feature "a"…want 2 values…`,
		},
		{name: "blank rows", content: "a,b\n,\n\n\"\",\"\"\n1,\n", want: `{"a":"1","b":""}`, blankRows: 3},
		{name: "blank rows in one column", features: "a: string", content: "a\nx\n\n\"\"\n", want: `{"a":"x"}` + "\n" + `{"a":""}` + "\n" + `{"a":""}`},
		{name: "empty and optional", features: "a: string, b: {dtype: string, optional: true}", content: "a,b\nx,\n", want: `{"a":"x"}`},
		{name: "empty with a default", features: "b: {dtype: int64, default: 7}", content: "a,b\nx,\n", want: `{"b":7}`},
		{
			name: "gaps between separators", features: `a: {dtype: int64, sequence_rank: 1, separator: "|", default: 7}`,
			content: "a,b\n1|n/a||3,x\n", want: `{"a":[1,7,7,3]}`,
		},
		{
			name: "stated gaps between separators", features: `a: {dtype: int64, sequence_rank: 1, separator: "|", default: 7}`,
			input: `null_values: ["-9"]`, content: "a,b\n1|-9,x\n", want: `{"a":[1,7]}`,
		},
		{name: "empty and required", features: "b: int64", content: "a,b\nx,\n", want: `a.csv:2: feature "b"…`},
		{
			name: "null words", features: numbers, content: "a,b,c\nNA,N/A,NA\nnull,\\N,null\n",
			want: `{"c":"NA"}` + "\n" + `{"c":"null"}`,
		},
		{
			name: "null_values", input: `null_values: ["-"]`, features: "a: {dtype: int64, optional: true}, c: {dtype: string, optional: true}",
			content: "a,c\n-,-\nNA,x\n", want: "{}\n" + `a.csv:3: feature "a"…not a number…`,
		},
		{name: "digits stay text", content: "a,b\n007,1e3\n", want: `{"a":"007","b":"1e3"}`},
		{name: "only a header", content: "a,b\n", want: none},
	})
}

func TestCSVColumns(t *testing.T) {
	const record = `{"a":"1","b":"2"}`
	check(t, fileCase{file: "a.csv", features: "a: string, b: string", want: record}, []fileCase{
		{name: "stated", input: "columns: [b, unused, a]", content: "2,x,1\n"},
		{name: "stated over a header", input: "columns: [a, b]", content: "A,B\n1,2\n", guesses: "skipped the first row…input.columns"},
		{name: "stated with semicolons", input: "columns: [a, b]", content: "1;2\n", guesses: semicolons},
		{name: "too few stated", input: "columns: [a]", features: "a: string", content: "1,2\n", want: "a.csv:1: want 1 cell, got 2…"},
		{name: "a space for an underscore", features: "a_b: string", content: "A B,c\n1,2\n", want: `{"a_b":"1"}`},
		{name: "from", features: "a: {dtype: string, from: Col 1}, b: string", content: "b,Col 1\n2,1\n"},
		{name: "missing", features: "score: int64", content: "id,scor\n1,2\n", want: `error: a.csv: …no column is named "score"…"scor"…`},
		{name: "unknown and refused", input: "unknown_fields: error", content: "a,b,c\n1,2,3\n", want: `error: a.csv: …"c"…`},
	})
}

func TestEachFileHasItsOwnColumns(t *testing.T) {
	dir := files{"1.csv": "a,b\n1,2\n", "2.csv": "b,x,a\n4,x,3\n", "train.tsv": "5\t6\n", "test.tsv": "8\n"}.writeTo(t.TempDir())
	const features = "a: {dtype: int64, optional: true}, b: int64"
	byName := setup{input: `paths: "*.csv"`, features: features}.read(dir)
	expect(t, "by name", byName.lines, `{"a":1,"b":2}`+"\n"+`{"a":3,"b":4}`)
	bySplit := setup{input: "columns: [a, b], splits: {train: train.tsv, test: {paths: test.tsv, columns: [b]}}", features: features}.read(dir)
	expect(t, "by split", bySplit.lines, `{"a":5,"b":6}`+"\n"+`{"b":8}`)
}
