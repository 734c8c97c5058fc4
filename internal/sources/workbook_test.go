package sources_test

import (
	"archive/zip"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"
)

// workbook has a sheet of each name with the same rows. Its third column shows no decimals.
func workbook(t *testing.T, sheets []string, rows ...[]any) string {
	book := excelize.NewFile()
	rounded, err := book.NewStyle(&excelize.Style{CustomNumFmt: new(`#,##0 "days"`)})
	for _, name := range sheets {
		_, sheetErr := book.NewSheet(name)
		err = cmp.Or(err, sheetErr, book.SetColStyle(name, "C", rounded))
		for i, row := range rows {
			err = cmp.Or(err, book.SetSheetRow(name, fmt.Sprint("A", i+1), &row))
		}
	}
	var file bytes.Buffer
	if err := cmp.Or(err, book.DeleteSheet("Sheet1"), book.Write(&file)); err != nil {
		t.Fatal(err)
	}
	return file.String()
}

func TestAWorkbookGivesItsStoredValues(t *testing.T) {
	file := workbook(t, []string{"Orders"}, nil, []any{"Report"}, nil, []any{"code", "at", "wait", "paid"},
		[]any{"007", time.Date(2024, 2, 1, 3, 4, 5, 0, time.UTC), 1234.5, true}, nil,
		[]any{"two\nlines", time.Date(1970, 1, 2, 0, 0, 0, 0, time.UTC), nil, false}, []any{"x", "soon"})
	p := withFiles(t, "features: {code: string, at: {type: timestamp, unit: s}, wait: {dtype: float32, optional: true}, paid: bool}", map[string]string{"a.xlsx": file})
	p.Fails("a.xlsx: row 8", "soon")
	p.SkipBad()
	if got := p.Build(); got.BlankRows != 1 {
		t.Errorf("got %+v", got)
	}
	p.Want("train", `{"code":"007","at":1706756645,"wait":1234.5,"paid":true}`, `{"code":"two\nlines","at":86400,"paid":false}`)
}

func TestASheetIsChosenByItsName(t *testing.T) {
	files := map[string]string{"a.jsonl": `{"id": 1}`, "t.xlsx": workbook(t, []string{"2023", "2024"}, []any{"id", "name"}, []any{1, "one"})}
	const spec = "input: {paths: in/a.jsonl, lookups: {t: {paths: in/t.xlsx, by: id%s}}}\nfeatures: {id: int64, name: {dtype: string, from: [t, name]}}"
	withFiles(t, fmt.Sprintf(spec, ""), files).Fails(`"2023", "2024"`, "sheet")
	withFiles(t, fmt.Sprintf(spec, ", sheet: 2025"), files).Fails(`no sheet "2025"`)
	p := withFiles(t, fmt.Sprintf(spec, ", sheet: 2024"), files)
	p.Build()
	p.Want("train", `{"id":1,"name":"one"}`)
}

func TestADamagedOrVastWorkbookIsRefused(t *testing.T) {
	file := workbook(t, []string{"a"}, []any{"id"}, []any{1}, []any{2})
	changed := func(change func(w *zip.Writer, name, content string)) string {
		var out bytes.Buffer
		parts, _ := zip.NewReader(strings.NewReader(file), int64(len(file)))
		w := zip.NewWriter(&out)
		for _, part := range parts.File {
			r, _ := part.Open()
			content, _ := io.ReadAll(r)
			change(w, part.Name, string(content))
		}
		_ = w.Close()
		return out.String()
	}
	for want, content := range map[string]string{
		"no whole .xlsx": file[:len(file)/2],
		"is damaged": changed(func(w *zip.Writer, name, content string) {
			part, _ := w.Create(name)
			before, _, _ := strings.Cut(content, `<row r="3"`)
			_, _ = io.WriteString(part, before)
		}),
		"inflates to more than": changed(func(w *zip.Writer, name, _ string) {
			_, _ = w.CreateRaw(&zip.FileHeader{Name: name, UncompressedSize64: 1 << 29})
		}),
	} {
		withFiles(t, "features: {id: int64}", map[string]string{"a.xlsx": content}).Fails(want)
	}
}
