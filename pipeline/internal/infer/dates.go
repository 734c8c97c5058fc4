package infer

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/recordmill/recordmill/internal/values"
)

// A dateLayout is a way to write a date that does not begin with the year. Since
// 01/02/2026 reads two ways, it is only ever a hint.
type dateLayout struct {
	strptime, unit, goLayout string
}

var dateLayouts = sync.OnceValue(func() (layouts []dateLayout) {
	for _, day := range []string{"%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y"} {
		for _, layout := range []dateLayout{{strptime: day, unit: "days"}, {strptime: day + " %H:%M", unit: "s"}, {strptime: day + " %H:%M:%S", unit: "s"}} {
			translated, _ := values.GoLayouts(layout.strptime) // these are all valid
			layout.goLayout = translated[0]
			layouts = append(layouts, layout)
		}
	}
	return layouts
})

// noteDate keeps the layouts that read every string so far.
func (s *shape) noteDate(text []byte) {
	if s.dateLayouts == nil {
		s.dateLayouts = slices.Clone(dateLayouts())
	}
	s.dateLayouts = slices.DeleteFunc(s.dateLayouts, func(layout dateLayout) bool {
		moment, err := time.Parse(layout.goLayout, strings.TrimSpace(string(text)))
		return err != nil || moment.Nanosecond() != 0
	})
}

func dateHint(layouts []dateLayout) string {
	hint := fmt.Sprintf("these look like dates: {type: timestamp, unit: %s, layout: '%s'} would read them", layouts[0].unit, layouts[0].strptime)
	if len(layouts) > 1 {
		hint += fmt.Sprintf(", or '%s' if the month comes first", layouts[1].strptime)
	}
	return hint
}
