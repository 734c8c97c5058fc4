package xlsx

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"
)

// Excel's own formats, which stand for the types that a number can have.
const (
	generalFormat = 0
	dateFormat    = 14 // mm-dd-yy
	clockFormat   = 21 // hh:mm:ss
)

// showTypes gives every style the format of its type.
func showTypes(book *excelize.File) error {
	for i := 0; book.Styles != nil && book.Styles.CellXfs != nil && i < len(book.Styles.CellXfs.Xf); i++ {
		style, err := book.GetStyle(i)
		if err != nil {
			return err
		}
		own := &book.Styles.CellXfs.Xf[i]
		format := generalFormat
		if style.CustomNumFmt != nil {
			format = typeOfCode(*style.CustomNumFmt)
		} else if own.NumFmtID != nil {
			format = typeOfBuiltIn(*own.NumFmtID)
		}
		own.NumFmtID = &format
	}
	if book.Styles != nil {
		book.Styles.NumFmts = nil // a workbook may give Excel's own formats other codes
	}
	return nil
}

// typeOfBuiltIn knows those of East Asian and Thai settings too.
func typeOfBuiltIn(id int) int {
	switch {
	case id >= 18 && id <= 21, id >= 45 && id <= 47, id == 32, id == 33, id == 75, id == 76, id >= 78 && id <= 80:
		return clockFormat
	case id >= 14 && id <= 22, id >= 27 && id <= 36, id >= 50 && id <= 58, id >= 71 && id <= 81:
		return dateFormat
	}
	return generalFormat
}

var (
	// literal matches what a format's code shows as it is, and its colours, conditions and locales.
	literal     = regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^\]]*[^\]hms][^\]]*\]|general|am/pm|e[+-]`)
	shownAsDate = regexp.MustCompile(`^\d\d-\d\d-\d\d$`)
	shownAsTime = regexp.MustCompile(`^\d\d?:\d\d:\d\d$`)
)

func typeOfCode(code string) int {
	switch letters := literal.ReplaceAllString(strings.ToLower(code), ""); {
	case strings.ContainsAny(letters, "yd"):
		return dateFormat
	case strings.ContainsAny(letters, "hs"):
		return clockFormat
	case strings.Contains(letters, "m"):
		return dateFormat
	}
	return generalFormat
}

// cellText takes a cell's stored value, and how showTypes shows it.
func cellText(stored, shown string, is1904 bool) string {
	if stored == shown {
		return stored
	}
	number, err := strconv.ParseFloat(stored, 64)
	switch {
	case shown == "TRUE" || shown == "FALSE":
		return strings.ToLower(shown)
	case err != nil:
		return stored
	case shownAsDate.MatchString(shown):
		return dateText(number, is1904)
	case shownAsTime.MatchString(shown):
		return clockText(number)
	}
	return stored
}

const millisecondsInDay = 86_400_000

func dateText(days float64, is1904 bool) string {
	epoch := time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)
	if is1904 {
		epoch = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
	} else if days < 60 {
		days++ // Excel counts a 29 February 1900
	}
	milliseconds := int64(math.Round(days * millisecondsInDay))
	at := time.UnixMilli(epoch.UnixMilli() + milliseconds).UTC()
	if milliseconds%millisecondsInDay == 0 {
		return at.Format(time.DateOnly)
	}
	return at.Format(time.DateTime + ".999")
}

// clockText lets the hours pass 24, as those of a duration do.
func clockText(days float64) string {
	milliseconds := int64(math.Round(days * millisecondsInDay))
	return fmt.Sprintf("%02d:%s", milliseconds/3_600_000, time.UnixMilli(milliseconds).UTC().Format("04:05.999"))
}
