package jinja

import (
	"iter"
	"math"
	"math/big"
	"strconv"
	"strings"
)

// A Dict keeps its keys in order.
type Dict struct {
	// Turn is not 0 if the dict is a message. See [Origin].
	Turn  int32
	field int32

	entries []entry
	// index finds an entry by its hash, once there are more than mostUnindexed.
	index map[string]int
}

type entry struct {
	hash       string
	key, value Value
}

const mostUnindexed = 16

// Len counts the keys.
func (d *Dict) Len() int { return len(d.entries) }

// Get returns nil if there is no such key.
func (d *Dict) Get(key string) Value {
	if i := d.find(key); i >= 0 {
		return d.entries[i].value
	}
	return nil
}

// Set must not be called once a template has the dict.
func (d *Dict) Set(key *Text, value Value) { d.set(key.s, key, value) }

// Delete must not be called once a template has the dict.
func (d *Dict) Delete(key string) {
	entries := d.entries
	d.entries, d.index = entries[:0], nil
	for _, e := range entries {
		if e.hash != key {
			d.set(e.hash, e.key, e.value)
		}
	}
}

// All gives the entries whose keys are texts.
func (d *Dict) All() iter.Seq2[*Text, Value] {
	return func(yield func(*Text, Value) bool) {
		for _, e := range d.entries {
			if key, ok := e.key.(*Text); ok && !yield(key, e.value) {
				return
			}
		}
	}
}

func (d *Dict) find(hash string) int {
	if d.index != nil {
		if i, ok := d.index[hash]; ok {
			return i
		}
		return -1
	}
	for i := range d.entries {
		if d.entries[i].hash == hash {
			return i
		}
	}
	return -1
}

func (d *Dict) set(hash string, key, value Value) {
	if i := d.find(hash); i >= 0 {
		d.entries[i].value = value
		return
	}
	d.entries = append(d.entries, entry{hash, key, value})
	if len(d.entries) <= mostUnindexed {
		return
	}
	if d.index == nil {
		d.index = map[string]int{}
	}
	for i := len(d.index); i < len(d.entries); i++ {
		d.index[d.entries[i].hash] = i
	}
}

// notText is no part of UTF-8, and begins the hash of every key but a text.
const notText = "\xff"

// tryHash returns a string that two keys share if Python takes them for one.
func (m *Machine) tryHash(key Value) (_ string, isHashable bool) {
	switch key := key.(type) {
	case *Text:
		m.scan(key.s)
		return key.s, true
	case Null:
		return notText + "None", true
	case *undefined:
		return notText + "Undefined", true
	case bool, int:
		return notText + strconv.Itoa(wantInt(key)), true
	case BigInt:
		m.scan(string(key))
		return notText + string(key), true
	case float64:
		if math.IsNaN(key) {
			panic(lacking("nan as a key"))
		}
		if key == math.Trunc(key) && key != 0 {
			return notText + big.NewFloat(key).Text('f', 0), true
		}
		return notText + strconv.FormatFloat(key+0, 'g', -1, 64), true
	case *Dict:
		return "", false
	case *List:
		if key.kind == kindTuple {
			return m.hashTuple(key)
		}
		if key.kind != kindRange && key.kind != kindValues {
			return "", false
		}
	}
	panic(lacking("%s as a key", typeName(key)))
}

func (m *Machine) hashTuple(tuple *List) (string, bool) {
	m.descend()
	defer m.ascend()
	var all strings.Builder
	all.WriteString(notText + "(")
	for _, item := range tuple.Items {
		hash, ok := m.tryHash(item)
		if !ok {
			return "", false
		}
		m.reserve(len(hash) + itemBytes)
		all.WriteString(strconv.Itoa(len(hash)) + ":" + hash)
	}
	return all.String(), true
}

func (m *Machine) hash(key Value) string {
	hash, ok := m.tryHash(key)
	if !ok {
		panic(misuse("%s cannot be a key", key))
	}
	return hash
}

func (m *Machine) viewOf(d *Dict, kind listKind) *List {
	list := m.newList(kind, len(d.entries))
	for i, e := range d.entries {
		switch kind {
		case kindKeys:
			list.Items[i] = e.key
		case kindValues:
			list.Items[i] = e.value
		default:
			list.Items[i] = m.tuple(e.key, e.value)
		}
	}
	return list
}

// inheritTurn lets a dict stand for the current message, if the template has made it as a copy of that.
func (m *Machine) inheritTurn(d *Dict) *Dict {
	if d.Get("role") != nil {
		d.Turn = m.turn
	}
	return d
}
