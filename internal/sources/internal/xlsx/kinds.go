package xlsx

import (
	"archive/zip"
	"cmp"
	"encoding/xml"
	"errors"
	"io"
	"path"
	"strings"

	"github.com/xuri/excelize/v2"
)

// A cellKind is what the library does not tell as it streams a sheet.
type cellKind struct {
	Name    string    `xml:"r,attr"`
	Type    string    `xml:"t,attr"`
	Style   int       `xml:"s,attr"`
	Formula *struct{} `xml:"f"`
}

// A kindReader goes through a sheet's XML beside the library. It also finds the faults that the library takes for the sheet's end.
type kindReader struct {
	tokens *xml.Decoder
	// ahead is the last row that was read.
	ahead struct {
		Number int        `xml:"r,attr"`
		Cells  []cellKind `xml:"c"`
	}
}

func openKinds(parts *zip.Reader, book *excelize.File, sheet string) (*kindReader, error) {
	id := ""
	for _, own := range book.WorkBook.Sheets.Sheet {
		if own.Name == sheet {
			id = own.ID
		}
	}
	var links struct {
		Relationship []struct {
			ID     string `xml:"Id,attr"`
			Target string `xml:"Target,attr"`
		}
	}
	tokens, err := openPart(parts, "/workbook.xml.rels")
	if err == nil {
		err = tokens.Decode(&links)
	}
	for _, link := range links.Relationship {
		if link.ID == id {
			tokens, err = openPart(parts, path.Join("/", link.Target))
			return &kindReader{tokens: tokens}, err
		}
	}
	return nil, cmp.Or(err, errNoPart)
}

var errNoPart = errors.New("a part of it is missing")

// openPart takes the end of its path.
func openPart(parts *zip.Reader, name string) (*xml.Decoder, error) {
	for _, part := range parts.File {
		if own := "/" + strings.ReplaceAll(part.Name, `\`, "/"); strings.HasSuffix(strings.ToLower(own), strings.ToLower(name)) {
			text, err := part.Open()
			return xml.NewDecoder(text), err
		}
	}
	return nil, errNoPart
}

// row returns the kinds in one by their columns. Rows are asked for in order.
func (k *kindReader) row(number int) (kinds []cellKind, err error) {
	for k.ahead.Number < number && err == nil {
		err = k.readRow()
	}
	if err == io.EOF || err == nil && k.ahead.Number > number {
		return nil, nil
	}
	for _, cell := range k.ahead.Cells {
		if column, _, _ := excelize.CellNameToCoordinates(cell.Name); column > len(kinds) { // one without a name is the next
			kinds = append(kinds, make([]cellKind, column-1-len(kinds))...)
		}
		kinds = append(kinds, cell)
	}
	return kinds, err
}

func (k *kindReader) readRow() error {
	for {
		token, err := k.tokens.Token()
		if err != nil {
			return err
		}
		if start, _ := token.(xml.StartElement); start.Name.Local == "row" {
			k.ahead.Number, k.ahead.Cells = k.ahead.Number+1, nil
			return k.tokens.DecodeElement(&k.ahead, &start)
		}
	}
}

// checkRest reads some XML to its end.
func checkRest(tokens *xml.Decoder) error {
	for {
		if _, err := tokens.Token(); err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
	}
}
