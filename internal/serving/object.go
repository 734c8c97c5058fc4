package serving

import "github.com/recordmill/recordmill/internal/values"

type member struct{ key, value []byte }

// An overlay is an object in which the last of equal keys wins.
type overlay struct {
	members []member
	places  map[string]int
}

func (o *overlay) reset() {
	o.members = o.members[:0]
	clear(o.places)
}

func (o *overlay) set(key, value []byte) {
	if i, ok := o.places[string(key)]; ok {
		o.members[i].value = value
		return
	}
	o.places[values.ViewString(key)] = len(o.members)
	o.members = append(o.members, member{key, value})
}

func appendObject(dst []byte, members []member) []byte {
	dst = append(dst, '{')
	for i, m := range members {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = append(append(values.AppendString(dst, m.key), ':'), m.value...)
	}
	return append(dst, '}')
}
