package parquet

import (
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"github.com/recordmill/recordmill/internal/values"
)

// A meaning is how a stored value becomes a token.
type meaning uint8

// The meanings of numbers, and from asBytes on those of byte strings.
const (
	asNull meaning = iota
	asBool
	asInt
	asUint
	asFloat
	asTime
	asIntDecimal
	asBytes
	asString
	asDecimal
	asUUID
	asInt96
)

type valueType struct {
	physical format.Type
	// size is the bytes that a plain value takes, or 0 if that varies. A decoded boolean takes one.
	size    int
	meaning meaning
	width   uint8
	unit    values.Unit
	scale   int
}

// isText reports whether values are decoded to a textRef each, and not to size bytes each.
func (t *valueType) isText() bool { return t.meaning >= asBytes }

// entrySize is what a value or a null adds to the size of its record, apart from its text.
func (t *valueType) entrySize() int {
	if t.isText() {
		return 4
	}
	return max(t.size, 4)
}

var physicalTypes = map[format.Type]valueType{
	format.Boolean:           {size: 1, meaning: asBool},
	format.Int32:             {size: 4, meaning: asInt, width: 32},
	format.Int64:             {size: 8, meaning: asInt, width: 64},
	format.Int96:             {size: 12, meaning: asInt96, unit: values.Nanoseconds},
	format.Float:             {size: 4, meaning: asFloat, width: 32},
	format.Double:            {size: 8, meaning: asFloat, width: 64},
	format.ByteArray:         {meaning: asBytes},
	format.FixedLenByteArray: {meaning: asBytes},
}

func typeOf(e *format.SchemaElement) (valueType, error) {
	t, ok := physicalTypes[e.Type.V]
	if !ok {
		return t, damaged("its type is number %d, which is unknown", e.Type.V)
	}
	t.physical = e.Type.V
	if t.physical == format.FixedLenByteArray {
		t.size = int(e.TypeLength.V)
		if t.size <= 0 {
			return t, damaged("its values are %d bytes long", t.size)
		}
	}
	annotation := e.LogicalType.Value
	if annotation == nil && e.ConvertedType.Valid {
		annotation = convert(e)
	}
	switch t.meaning {
	case asInt:
		t.annotateInt(annotation)
	case asBytes:
		t.annotateBytes(annotation)
	}
	return t, nil
}

func (t *valueType) annotateInt(annotation format.LogicalTypeValue) {
	switch a := annotation.(type) {
	case *format.NullType:
		t.meaning = asNull
	case *format.IntType:
		if a.BitWidth == 8 || a.BitWidth == 16 {
			t.width = uint8(a.BitWidth)
		}
		if !a.IsSigned {
			t.meaning = asUint
		}
	case *format.DecimalType:
		t.meaning, t.scale = asIntDecimal, int(a.Scale)
	case *format.DateType:
		t.meaning, t.unit = asTime, values.Days
	case *format.TimestampType:
		switch a.Unit.Value.(type) {
		case *format.MilliSeconds:
			t.meaning, t.unit = asTime, values.Milliseconds
		case *format.MicroSeconds:
			t.meaning, t.unit = asTime, values.Microseconds
		case *format.NanoSeconds:
			t.meaning, t.unit = asTime, values.Nanoseconds
		}
	}
}

func (t *valueType) annotateBytes(annotation format.LogicalTypeValue) {
	switch a := annotation.(type) {
	case *format.StringType, *format.EnumType, *format.JsonType:
		t.meaning = asString
	case *format.DecimalType:
		t.meaning, t.scale = asDecimal, int(a.Scale)
	case *format.UUIDType:
		if t.size == 16 {
			t.meaning = asUUID
		}
	case *format.Float16Type:
		if t.size == 2 {
			t.meaning, t.width = asFloat, 16
		}
	}
}

// convert translates the older kind of annotation, where it changes the tokens.
func convert(e *format.SchemaElement) format.LogicalTypeValue {
	switch old := e.ConvertedType.V; old {
	case deprecated.UTF8, deprecated.Enum, deprecated.Json:
		return new(format.StringType)
	case deprecated.Decimal:
		return &format.DecimalType{Scale: e.Scale.V}
	case deprecated.Date:
		return new(format.DateType)
	case deprecated.TimestampMillis:
		return &format.TimestampType{Unit: format.TimeUnit{Value: new(format.MilliSeconds)}}
	case deprecated.TimestampMicros:
		return &format.TimestampType{Unit: format.TimeUnit{Value: new(format.MicroSeconds)}}
	case deprecated.Uint8, deprecated.Uint16, deprecated.Uint32, deprecated.Uint64:
		return &format.IntType{BitWidth: 8 << (old - deprecated.Uint8)}
	case deprecated.Int8, deprecated.Int16, deprecated.Int32, deprecated.Int64:
		return &format.IntType{BitWidth: 8 << (old - deprecated.Int8), IsSigned: true}
	}
	return nil
}
