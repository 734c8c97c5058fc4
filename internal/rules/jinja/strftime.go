package jinja

import (
	"fmt"
	"strings"
	"time"
)

// timeLayouts has Go's layout for each directive of C's strftime, in the C locale and with no time zone.
var timeLayouts = map[string]string{
	"a": "Mon", "A": "Monday", "b": "Jan", "h": "Jan", "B": "January", "p": "PM", "z": "", "Z": "",
	"Y": "2006", "y": "06", "m": "01", "d": "02", "e": "_2", "j": "002", "H": "15", "I": "03", "M": "04", "S": "05",
	"-m": "1", "-d": "2", "-e": "2", "-I": "3", "-M": "4", "-S": "5",
	"F": "2006-01-02", "D": "01/02/06", "x": "01/02/06", "T": "15:04:05", "X": "15:04:05", "R": "15:04", "r": "03:04:05 PM",
	"c": "Mon Jan _2 15:04:05 2006", "n": "\n", "t": "\t", "%": "%",
}

// Strftime returns the function strftime_now, for which it is always the same time.
func Strftime(now time.Time) Value {
	run := func(m *Machine, _ Value, a arguments) Value {
		format := wantText(a.bind(1, "format")[0])
		start, done := m.begin(), 0
		for {
			found := strings.IndexByte(format.s[done:], '%')
			if found < 0 {
				break
			}
			m.writePart(format, done, done+found)
			rest := format.s[done+found+1:]
			directive := rest[:offsetOf(rest, either(strings.HasPrefix(rest, "-"), 2, 1))]
			m.writeLiteral(formatTime(now, directive))
			done += found + 1 + len(directive)
		}
		m.writePart(format, done, len(format.s))
		return m.end(start)
	}
	return &function{name: "strftime_now", run: run}
}

func formatTime(t time.Time, directive string) string {
	if layout, ok := timeLayouts[directive]; ok {
		return t.Format(layout)
	}
	switch directive {
	case "-H":
		return fmt.Sprint(t.Hour())
	case "f":
		return fmt.Sprintf("%06d", t.Nanosecond()/1000)
	case "w":
		return fmt.Sprint(int(t.Weekday()))
	case "u":
		return fmt.Sprint((int(t.Weekday())+6)%7 + 1)
	}
	panic(lacking("%%%s in the format of strftime_now", directive))
}
