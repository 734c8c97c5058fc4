package values

import "strings"

// A PlainLayout reads times whose fields are numbers in fixed places, far quicker than package time does.
// It decides nothing: what it declines is for the general parser to read, or to word.
type PlainLayout struct {
	// pattern has a 0 for each digit. Places holds where year, month, day, hour, minute and second begin, or -1.
	pattern string
	places  [6]int
}

// NewPlainLayout takes a strptime layout. It returns nil for one with other directives than %Y %m %d %H %M %S, or without a whole date.
func NewPlainLayout(layout string) *PlainLayout {
	p := &PlainLayout{places: [6]int{-1, -1, -1, -1, -1, -1}}
	for i := 0; i < len(layout); i++ {
		if layout[i] != '%' {
			p.pattern += layout[i : i+1]
			continue
		}
		i++
		field := strings.IndexAny("YmdHMS", layout[i:min(i+1, len(layout))])
		if field < 0 || p.places[field] >= 0 {
			return nil
		}
		p.places[field], p.pattern = len(p.pattern), p.pattern+"0000"[:4-2*min(field, 1)]
	}
	if min(p.places[0], p.places[1], p.places[2]) < 0 {
		return nil
	}
	return p
}

// Count returns the units from the start of 1970 to the time in text.
func (p *PlainLayout) Count(text []byte, unit Unit) (count int64, ok bool) {
	if len(text) != len(p.pattern) {
		return 0, false
	}
	for i, c := range text {
		if want := p.pattern[i]; c != want && (want != '0' || c-'0' > 9) {
			return 0, false
		}
	}
	var fields [6]uint
	for i, place := range p.places {
		if place >= 0 {
			fields[i] = twoDigits(text[place:])
		}
	}
	days, ok := daysSince1970(fields[0], twoDigits(text[p.places[0]+2:]), fields[1], fields[2])
	if !ok || fields[3] > 23 || fields[4] > 59 || fields[5] > 59 {
		return 0, false
	}
	return plainCount(days*86400+int64(fields[3]*3600+fields[4]*60+fields[5]), 0, unit)
}

// PlainTime is PlainLayout.Count for the usual forms of those that ParseTime reads.
func PlainTime(text []byte, unit Unit) (count int64, ok bool) {
	if len(text) < len("2006-01-02") || text[4] != text[7] || text[4] != '-' && text[4] != '/' {
		return 0, false
	}
	days, ok := daysSince1970(twoDigits(text), twoDigits(text[2:]), twoDigits(text[5:]), twoDigits(text[8:]))
	if !ok || len(text) == len("2006-01-02") {
		count, fits := plainCount(days*86400, 0, unit)
		return count, ok && fits
	}
	if len(text) < len("2006-01-02T15:04:05") || text[10] != 'T' && text[10] != ' ' || text[13] != ':' || text[16] != ':' {
		return 0, false
	}
	hour, minute, second := twoDigits(text[11:]), twoDigits(text[14:]), twoDigits(text[17:])
	rest, nanoseconds := text[19:], int64(0)
	if len(rest) > 0 && rest[0] == '.' {
		var digits []byte
		digits, rest = leadingDigits(rest[1:])
		if len(digits) == 0 || len(digits) > 9 {
			return 0, false
		}
		nanoseconds, _ = PlainInteger(digits)
		nanoseconds *= [...]int64{1e8, 1e7, 1e6, 1e5, 1e4, 1e3, 100, 10, 1}[len(digits)-1]
	}
	offset, ok := zoneOffset(rest)
	if !ok || hour > 23 || minute > 59 || second > 59 {
		return 0, false
	}
	return plainCount(days*86400+int64(hour*3600+minute*60+second)-offset, nanoseconds, unit)
}

// zoneOffset returns the seconds by which a zone is ahead of UTC.
func zoneOffset(zone []byte) (seconds int64, ok bool) {
	var minutes uint
	switch {
	case len(zone) == 0, string(zone) == "Z", string(zone) == " UTC":
		return 0, true
	case len(zone) == len("+07:00") && zone[3] == ':', len(zone) == len("+0700"):
		minutes = twoDigits(zone[len(zone)-2:])
	case len(zone) != len("+07"):
		return 0, false
	}
	hours := twoDigits(zone[1:])
	seconds = int64(hours*3600 + minutes*60)
	if zone[0] == '-' {
		seconds = -seconds
	}
	return seconds, (zone[0] == '+' || zone[0] == '-') && hours <= 23 && minutes <= 59
}

// twoDigits returns more than 99 if either is no digit.
func twoDigits(text []byte) uint {
	tens, ones := uint(text[0]-'0'), uint(text[1]-'0')
	if ones > 9 {
		return 100
	}
	return tens*10 + ones
}

var daysBeforeMonth = [...]uint{0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365}

func daysSince1970(century, yearOfCentury, month, day uint) (days int64, ok bool) {
	if century > 99 || yearOfCentury > 99 || month-1 > 11 {
		return 0, false
	}
	year := century*100 + yearOfCentury
	isLeapDay := month == 2 && day == 29 && year%4 == 0 && (yearOfCentury != 0 || century%4 == 0)
	// Counting from 400 years earlier keeps the years positive. This year's leap day counts from March on.
	years := year + 399 + (month+13)/16
	leapDays := years/4 - years/100 + years/400
	const before1970 = 365*1970 + 574
	return int64(365*year+leapDays+daysBeforeMonth[month-1]+day-1) - before1970, day-1 < daysBeforeMonth[month]-daysBeforeMonth[month-1] || isLeapDay
}

// plainCount divides only by constants. It declines a time that the unit cannot hold exactly.
func plainCount(seconds, nanoseconds int64, unit Unit) (count int64, ok bool) {
	switch unit {
	case Days:
		return seconds / 86400, seconds%86400 == 0 && nanoseconds == 0
	case Seconds:
		return seconds, nanoseconds == 0
	case Milliseconds:
		return seconds*1e3 + nanoseconds/1e6, nanoseconds%1e6 == 0
	case Microseconds:
		return seconds*1e6 + nanoseconds/1e3, nanoseconds%1e3 == 0
	}
	return seconds*1e9 + nanoseconds, seconds > -9e9 && seconds < 9e9
}
