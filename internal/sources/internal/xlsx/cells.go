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

// A meaning is what a cell's format says of its number.
type meaning int

const (
	aNumber meaning = iota
	aDate
	aTimeOfDay
	aDuration
)

// meaningsOf returns that of each style.
func meaningsOf(book *excelize.File) (meanings []meaning, _ error) {
	for i := 0; book.Styles != nil && book.Styles.CellXfs != nil && i < len(book.Styles.CellXfs.Xf); i++ {
		style, err := book.GetStyle(i)
		if err != nil {
			return nil, err
		}
		own := aNumber
		if style.CustomNumFmt != nil {
			own = meaningOfCode(*style.CustomNumFmt)
		} else if id := book.Styles.CellXfs.Xf[i].NumFmtID; id != nil {
			own = meaningOfBuiltIn(*id)
		}
		meanings = append(meanings, own)
	}
	return meanings, nil
}

// meaningOfBuiltIn knows those of East Asian and Thai settings too.
func meaningOfBuiltIn(id int) meaning {
	switch {
	case id == 46, id == 79:
		return aDuration
	case id >= 18 && id <= 21, id == 45, id == 47, id == 32, id == 33, id == 75, id == 76, id == 78, id == 80:
		return aTimeOfDay
	case id >= 14 && id <= 22, id >= 27 && id <= 36, id >= 50 && id <= 58, id >= 71 && id <= 81:
		return aDate
	}
	return aNumber
}

var (
	// literal matches what a format's code shows as it is, and its colours, conditions and locales.
	literal = regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^\]]*[^\]hms][^\]]*\]|general|am/pm|e[+-]`)
	elapsed = regexp.MustCompile(`\[[hms]+\]`)
)

func meaningOfCode(code string) meaning {
	switch letters := literal.ReplaceAllString(strings.ToLower(code), ""); {
	case elapsed.MatchString(letters):
		return aDuration
	case strings.ContainsAny(letters, "yd"):
		return aDate
	case strings.ContainsAny(letters, "hs"):
		return aTimeOfDay
	case strings.Contains(letters, "m"):
		return aDate
	}
	return aNumber
}

// numberText takes the stored value of a cell that holds a number.
func (s *sheet) numberText(stored string, style int) string {
	number, err := strconv.ParseFloat(stored, 64)
	own := aNumber
	if style >= 0 && style < len(s.meanings) {
		own = s.meanings[style]
	}
	switch {
	case err != nil:
		return stored
	case own == aDate, own == aTimeOfDay && number >= 1:
		return dateText(number, s.is1904)
	case own != aNumber:
		return clockText(number)
	case !strings.ContainsAny(stored, ".eE"):
		return stored // it may have more digits than a float
	}
	// Programs spell one number in many ways: Excel writes 19.99 as 19.989999999999998.
	notation := byte('f')
	if size := math.Abs(number); size >= 1e21 || size < 1e-7 {
		notation = 'g'
	}
	return strings.Replace(strconv.FormatFloat(number, notation, -1, 64), ".", s.decimalMark, 1)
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
	if days < 0 {
		return "-" + clockText(-days)
	}
	milliseconds := int64(math.Round(days * millisecondsInDay))
	return fmt.Sprintf("%02d:%s", milliseconds/3_600_000, time.UnixMilli(milliseconds).UTC().Format("04:05.999"))
}
