// Package xlsx reads one sheet of an Excel workbook as a table of cells, which hold stored values and not their display.
package xlsx

import (
	"archive/zip"
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/recordmill/recordmill/internal/sources/feed"
	"github.com/recordmill/recordmill/internal/support/display"
)

// mostInflated bounds a workbook, and all that its parts inflate to.
const mostInflated = 1 << 30

// A sheet gives its rows in order. The library tells no cell's type as it streams, so each row is read twice:
// as it is stored, and in formats that are changed to show only the type.
type sheet struct {
	book          *excelize.File
	name          string
	stored, shown *excelize.Rows
	is1904        bool
	// mayLackValues says that the workbook has formulas, and was written by a program that does not calculate them.
	mayLackValues bool
	// number is that of the last row.
	number int
}

func openSheet(file feed.File, name string) (_ *sheet, err error) {
	content, err := readWorkbook(file)
	if err != nil {
		return nil, err
	}
	s := new(sheet)
	if s.book, err = excelize.OpenReader(bytes.NewReader(content), excelize.Options{UnzipSizeLimit: mostInflated}); err != nil {
		return nil, damaged(err)
	}
	defer func() {
		if err != nil {
			_ = s.close() // the first error says more
		}
	}()
	if s.name, err = s.choose(name); err != nil {
		return nil, err
	}
	properties, propertiesErr := s.book.GetWorkbookProps()
	calculation, calculationErr := s.book.GetCalcProps()
	s.is1904 = properties.Date1904 != nil && *properties.Date1904
	s.mayLackValues = calculation.FullCalcOnLoad != nil && *calculation.FullCalcOnLoad
	hasFormulas, partsErr := checkParts(content)
	s.mayLackValues = s.mayLackValues && hasFormulas
	if err := cmp.Or(propertiesErr, calculationErr, partsErr, showTypes(s.book)); err != nil {
		return nil, damaged(err)
	}
	if s.stored, err = s.book.Rows(s.name); err == nil {
		s.shown, err = s.book.Rows(s.name)
	}
	return s, damaged(err)
}

func readWorkbook(file feed.File) ([]byte, error) {
	tooLarge := errors.New("the workbook inflates to more than " + display.Bytes(mostInflated) + "; save the sheet as CSV")
	if file.Size > mostInflated {
		return nil, tooLarge
	}
	content := make([]byte, file.Size)
	if _, err := file.ReadAt(content, 0); err != nil {
		return nil, err
	}
	parts, err := zip.NewReader(bytes.NewReader(content), file.Size)
	if bytes.HasPrefix(content, []byte("\xd0\xcf\x11\xe0")) {
		return nil, errors.New("the workbook has a password, or is in the old format .xls; save it as .xlsx without one")
	} else if err != nil {
		return nil, fmt.Errorf("the file is no whole .xlsx workbook: %w", err)
	}
	var inflated uint64
	for _, part := range parts.File {
		if inflated += min(part.UncompressedSize64, mostInflated+1); inflated > mostInflated {
			return nil, tooLarge
		}
	}
	return content, nil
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
	for _, rows := range []*excelize.Rows{s.stored, s.shown} {
		if rows != nil {
			err = cmp.Or(err, rows.Close())
		}
	}
	return cmp.Or(err, s.book.Close())
}

// A row has its cells as a CSV file would.
type row struct {
	number int
	cells  []string
}

// next returns io.EOF after the last row.
func (s *sheet) next() (row, error) {
	if !s.stored.Next() || !s.shown.Next() {
		return row{}, cmp.Or(damaged(s.stored.Error()), io.EOF)
	}
	s.number++
	stored, storedErr := s.stored.Columns(excelize.Options{RawCellValue: true})
	shown, shownErr := s.shown.Columns()
	if err := cmp.Or(storedErr, shownErr); err != nil {
		return row{}, &feed.Fault{Place: feed.Place{Unit: feed.Row, N: int64(s.number)}, Err: damaged(err)}
	}
	r := row{number: s.number, cells: stored}
	for i := range min(len(stored), len(shown)) {
		r.cells[i] = cellText(stored[i], shown[i], s.is1904)
	}
	return r, nil
}

// checkFormula fails for a cell that has only a stand-in for its formula's value.
func (s *sheet) checkFormula(r row, column int) error {
	if !s.mayLackValues || column >= len(r.cells) || r.cells[column] != "" && r.cells[column] != "0" {
		return nil
	}
	cell, _ := excelize.CoordinatesToCellName(column+1, r.number) // the sheet has that cell
	if formula, err := s.book.GetCellFormula(s.name, cell); err != nil || formula == "" {
		return damaged(err)
	}
	return fmt.Errorf("the formula in %s has never been calculated; open the workbook in a spreadsheet program and save it", cell)
}

// checkParts reads all the XML, since the library takes a fault in a sheet for its end.
func checkParts(content []byte) (hasFormulas bool, _ error) {
	parts, err := zip.NewReader(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		return false, err
	}
	for _, part := range parts.File {
		if !strings.HasSuffix(part.Name, ".xml") || !strings.Contains(part.Name, "worksheets/") && !strings.Contains(part.Name, "sharedStrings") {
			continue
		}
		text, err := part.Open()
		if err != nil {
			return false, err
		}
		for tokens := xml.NewDecoder(text); err == nil; {
			var token xml.Token
			token, err = tokens.Token()
			start, _ := token.(xml.StartElement)
			hasFormulas = hasFormulas || start.Name.Local == "f"
		}
		if err != io.EOF {
			return false, fmt.Errorf("%s: %w", display.Excerpt(part.Name), err)
		}
	}
	return hasFormulas, nil
}
