// Package xlsx reads one sheet of an Excel workbook as a table of cells, which hold stored values and not their display.
package xlsx

import (
	"archive/zip"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/recordmill/recordmill/internal/sources/feed"
	"github.com/recordmill/recordmill/internal/support/display"
)

// mostInflated bounds a workbook, and all that its parts inflate to.
const mostInflated = 1 << 30

// A sheet gives its rows in order.
type sheet struct {
	book     *excelize.File
	rows     *excelize.Rows
	kinds    *kindReader
	meanings []meaning
	is1904   bool
	// decimalMark is that of cells with text. Numbers are spelled with it too.
	decimalMark string
	// mayLackValues says that the workbook was written by a program that does not calculate formulas.
	mayLackValues bool
	// passesErrors gives errors as their text, for which infer proposes null_values.
	passesErrors bool
	// number is that of the last row.
	number int
}

func openSheet(file feed.File, name, decimalMark string) (_ *sheet, err error) {
	content, parts, err := readWorkbook(file)
	if err != nil {
		return nil, err
	}
	s := &sheet{decimalMark: decimalMark}
	if s.book, err = excelize.OpenReader(bytes.NewReader(content), excelize.Options{UnzipSizeLimit: mostInflated}); err != nil {
		return nil, damaged(err)
	}
	defer func() {
		if err != nil {
			_ = s.close() // the first error says more
		}
	}()
	if name, err = s.choose(name); err != nil {
		return nil, err
	}
	properties, propertiesErr := s.book.GetWorkbookProps()
	calculation, calculationErr := s.book.GetCalcProps()
	s.is1904 = properties.Date1904 != nil && *properties.Date1904
	s.mayLackValues = calculation.FullCalcOnLoad != nil && *calculation.FullCalcOnLoad
	var stylesErr, kindsErr, textsErr error
	s.meanings, stylesErr = meaningsOf(s.book)
	s.kinds, kindsErr = openKinds(parts, s.book, name)
	if texts, err := openPart(parts, "/sharedStrings.xml"); err == nil {
		textsErr = checkRest(texts)
	}
	s.rows, err = s.book.Rows(name)
	return s, damaged(cmp.Or(propertiesErr, calculationErr, stylesErr, kindsErr, textsErr, err))
}

func readWorkbook(file feed.File) ([]byte, *zip.Reader, error) {
	tooLarge := errors.New("the workbook inflates to more than " + display.Bytes(mostInflated) + "; save the sheet as CSV")
	if file.Size > mostInflated {
		return nil, nil, tooLarge
	}
	content := make([]byte, file.Size)
	if _, err := file.ReadAt(content, 0); err != nil {
		return nil, nil, err
	}
	parts, err := zip.NewReader(bytes.NewReader(content), file.Size)
	if bytes.HasPrefix(content, []byte("\xd0\xcf\x11\xe0")) {
		return nil, nil, errors.New("the workbook has a password, or is in the old format .xls; save it as .xlsx without one")
	} else if err != nil {
		return nil, nil, fmt.Errorf("the file is no whole .xlsx workbook: %w", err)
	}
	var inflated uint64
	for _, part := range parts.File {
		if inflated += min(part.UncompressedSize64, mostInflated+1); inflated > mostInflated {
			return nil, nil, tooLarge
		}
	}
	return content, parts, nil
}

func damaged(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the workbook is damaged: %w", err)
}

// choose returns the sheet of a name, or else the only one that is visible.
func (s *sheet) choose(name string) (string, error) {
	all := s.book.GetSheetList()
	visible := slices.DeleteFunc(slices.Clone(all), func(name string) bool {
		isVisible, _ := s.book.GetSheetVisible(name) // the name is the workbook's own
		return !isVisible
	})
	var quoted []string
	for _, own := range all {
		if strings.EqualFold(own, name) {
			return own, nil
		}
		quoted = append(quoted, display.Quote(own))
	}
	if name != "" {
		return "", fmt.Errorf("the workbook has no sheet %s; it has %s", display.Quote(name), strings.Join(quoted, ", "))
	} else if len(visible) != 1 {
		return "", fmt.Errorf("the workbook has the sheets %s; choose one with the key sheet, or infer's --sheet", strings.Join(quoted, ", "))
	}
	return visible[0], nil
}

func (s *sheet) close() (err error) {
	if s.rows != nil {
		err = s.rows.Close()
	}
	return cmp.Or(err, s.book.Close())
}

// A row has its cells as a CSV file would.
type row struct {
	number int
	cells  []string
	kinds  []cellKind
}

// next returns io.EOF after the last row.
func (s *sheet) next() (row, error) {
	if !s.rows.Next() {
		return row{}, cmp.Or(damaged(s.rows.Error()), damaged(checkRest(s.kinds.tokens)), io.EOF)
	}
	s.number++
	stored, storedErr := s.rows.Columns(excelize.Options{RawCellValue: true})
	kinds, kindsErr := s.kinds.row(s.number)
	if err := cmp.Or(storedErr, kindsErr); err != nil {
		return row{}, &feed.Fault{Place: feed.Place{Unit: feed.Row, N: int64(s.number)}, Err: damaged(err)}
	}
	r := row{s.number, stored, kinds}
	for i, kind := range kinds[:min(len(kinds), len(stored))] {
		switch text := &r.cells[i]; {
		case *text == "":
		case kind.Type == "b":
			*text = strconv.FormatBool(*text == "1" || *text == "true")
		case kind.Type == "" || kind.Type == "n":
			*text = s.numberText(*text, kind.Style)
		}
	}
	return r, nil
}

// checkCell fails for one that holds an error that does not mean missing, or only a stand-in for its formula's value.
func (s *sheet) checkCell(r row, column int, nulls []string) error {
	text, kind := "", r.kinds[column]
	if column < len(r.cells) {
		text = r.cells[column]
	}
	name := func() string {
		own, _ := excelize.CoordinatesToCellName(column+1, r.number) // the sheet has that cell
		return own
	}
	switch {
	case kind.Type == "e" && !s.passesErrors && !slices.Contains(nulls, text):
		return fmt.Errorf("the cell %s holds the error %s; to take that as missing, list it in null_values", name(), display.Quote(text))
	case kind.Formula != nil && s.mayLackValues && (text == "" || text == "0"):
		return fmt.Errorf("the formula in %s has never been calculated; open the workbook in a spreadsheet program and save it", name())
	}
	return nil
}
