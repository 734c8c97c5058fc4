package expr

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"math"
	"strconv"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
	"github.com/cespare/xxhash/v2"
	"github.com/dgryski/go-farm"
	"golang.org/x/text/unicode/norm"

	"github.com/recordmill/recordmill/internal/rules/imagehead"
	"github.com/recordmill/recordmill/internal/values"
)

var errMissing = errors.New("the value is missing")

// missingValue is made anew each time, since the interpreter writes to an error.
func missingValue() ref.Val { return types.WrapErr(errMissing) }

func isMissing(v ref.Val) bool {
	err, ok := v.(*types.Err)
	return ok && errors.Is(err, errMissing)
}

var (
	numberTypes = []*cel.Type{cel.IntType, cel.UintType, cel.DoubleType}
	realLoops   = map[string]func(float64) float64{"log": math.Log, "log1p": math.Log1p, "exp": math.Exp}
	normalForms = map[types.String]norm.Form{"NFC": norm.NFC, "NFD": norm.NFD, "NFKC": norm.NFKC, "NFKD": norm.NFKD}
)

// functions declares what Recordmill adds to CEL.
func functions() (options []cel.EnvOption) {
	add := func(name string, result *cel.Type, args []*cel.Type, more ...cel.OverloadOpt) {
		options = append(options, cel.Function(name, cel.Overload(name+"_"+strconv.Itoa(len(options)), args, result, more...)))
	}
	for name := range strictOperators {
		add(name, cel.BoolType, []*cel.Type{cel.DynType, cel.DynType}, cel.BinaryBinding(func(a, b ref.Val) ref.Val { return types.NoSuchOverloadErr() }))
	}
	add(nullFunction, cel.TypeParamType("T"), nil, cel.FunctionBinding(func(...ref.Val) ref.Val { return missingValue() }))
	add(missingFunction, cel.BoolType, []*cel.Type{cel.DynType}, cel.OverloadIsNonStrict(), cel.UnaryBinding(func(v ref.Val) ref.Val {
		if types.IsError(v) && !isMissing(v) {
			return v
		}
		return types.Bool(types.IsError(v) || v == types.OptionalNone)
	}))
	add("hash", cel.IntType, []*cel.Type{cel.DynType}, cel.UnaryBinding(hash))
	add("width", cel.IntType, []*cel.Type{cel.BytesType}, cel.UnaryBinding(func(image ref.Val) ref.Val { return sideOf(image, true) }))
	add("height", cel.IntType, []*cel.Type{cel.BytesType}, cel.UnaryBinding(func(image ref.Val) ref.Val { return sideOf(image, false) }))
	add("normalize", cel.StringType, []*cel.Type{cel.StringType, cel.StringType}, cel.BinaryBinding(normalize))
	for _, text := range []*cel.Type{cel.StringType, cel.BytesType} {
		add("sha256", cel.StringType, []*cel.Type{text}, cel.UnaryBinding(sha256Of))
	}
	for _, key := range []*cel.Type{cel.StringType, cel.BytesType, cel.IntType, cel.UintType} {
		add("hash_bucket", cel.IntType, []*cel.Type{key, cel.IntType}, cel.BinaryBinding(hashBucket))
	}
	for _, zero := range []ref.Val{types.IntZero, types.Uint(0), types.Double(0)} {
		number := zero.Type().(*types.Type)
		add("sum", number, []*cel.Type{cel.ListType(number)}, cel.UnaryBinding(func(list ref.Val) ref.Val { return sum(zero, list) }))
		add("mean", cel.DoubleType, []*cel.Type{cel.ListType(number)}, cel.UnaryBinding(mean))
	}
	for _, number := range numberTypes {
		for name, f := range realLoops {
			add(name, cel.DoubleType, []*cel.Type{number}, cel.UnaryBinding(func(v ref.Val) ref.Val { return types.Double(f(asFloat(v))) }))
		}
		for _, exponent := range numberTypes {
			add("pow", cel.DoubleType, []*cel.Type{number, exponent}, cel.BinaryBinding(func(a, b ref.Val) ref.Val { return types.Double(math.Pow(asFloat(a), asFloat(b))) }))
		}
		add("bucket", cel.IntType, []*cel.Type{number, cel.ListType(cel.DynType)}, cel.BinaryBinding(bucket))
	}
	return options
}

func asFloat(number ref.Val) float64 {
	return float64(number.ConvertToType(types.DoubleType).(types.Double))
}

func normalize(text, name ref.Val) ref.Val {
	form, ok := normalForms[name.(types.String)]
	if !ok {
		return types.NewErr("normalize takes NFC, NFD, NFKC or NFKD")
	}
	return types.String(form.String(string(text.(types.String))))
}

func bucket(x, bounds ref.Val) ref.Val {
	count := types.IntZero
	for each := bounds.(traits.Lister).Iterator(); each.HasNext() == types.True; {
		order := x.(traits.Comparer).Compare(each.Next())
		if types.IsError(order) {
			return order
		} else if order != types.IntNegOne {
			count++
		}
	}
	return count
}

func sum(zero, list ref.Val) ref.Val {
	total := zero
	for each := list.(traits.Lister).Iterator(); each.HasNext() == types.True; {
		element := each.Next()
		if element.Type() != zero.Type() {
			return types.NewErr("sum takes numbers of one type; convert them with double(x)")
		}
		if total = total.(traits.Adder).Add(element); types.IsError(total) {
			break
		}
	}
	return total
}

// mean is missing for an empty list, as SQL's is.
func mean(list ref.Val) ref.Val {
	if size(list) == 0 {
		return missingValue()
	}
	total := 0.0
	for each := list.(traits.Lister).Iterator(); each.HasNext() == types.True; {
		element := each.Next()
		if t, ok := element.Type().(*types.Type); !ok || !isNumber(t) {
			return types.NewErr("mean takes a list of numbers")
		}
		total += asFloat(element)
	}
	return types.Double(total / float64(size(list)))
}

// bytesOf returns those of a text, or an integer's decimal digits.
func bytesOf(v ref.Val) []byte {
	if data, ok := v.(types.Bytes); ok {
		return data
	}
	return values.View(string(v.ConvertToType(types.StringType).(types.String)))
}

func sha256Of(text ref.Val) ref.Val { return types.String(appendSHA256(nil, bytesOf(text))) }

func appendSHA256(dst, data []byte) []byte {
	digest := sha256.Sum256(data)
	return hex.AppendEncode(dst, digest[:])
}

const tooFewBuckets = "hash_bucket needs 1 bucket or more"

func hashBucket(key, buckets ref.Val) ref.Val {
	count := int64(buckets.(types.Int))
	if count < 1 {
		return types.NewErr(tooFewBuckets)
	}
	return types.Int(bucketOf(bytesOf(key), count))
}

// bucketOf is TensorFlow's to_hash_bucket_fast.
func bucketOf(key []byte, buckets int64) int64 {
	return int64(farm.Fingerprint64(key) % uint64(buckets))
}

func hash(v ref.Val) ref.Val {
	key, ok := appendKey(nil, v)
	if !ok {
		return types.NewErr("hash takes numbers, text, bools and lists of them; for a time take int(t)")
	}
	return types.Int(hashOf(key))
}

func hashOf(key []byte) int64 { return int64(xxhash.Sum64(key) >> 1) }

func appendKeyPart(key []byte, text string) []byte {
	return append(binary.LittleEndian.AppendUint64(key, uint64(len(text))), text...)
}

// appendKey follows the partition hash in docs/splits.md.
func appendKey(key []byte, v ref.Val) (_ []byte, ok bool) {
	switch v := v.(type) {
	case types.Bool:
		return appendKeyPart(key, strconv.FormatInt(bit(bool(v)), 10)), true
	case types.Int, types.Uint, types.String:
		return appendKeyPart(key, string(v.ConvertToType(types.StringType).(types.String))), true
	case types.Bytes:
		return appendKeyPart(key, string(v)), true
	case types.Double:
		return appendKeyPart(key, string(binary.LittleEndian.AppendUint32(nil, math.Float32bits(float32(v))))), true
	case traits.Lister:
		ok = true
		for each := v.Iterator(); ok && each.HasNext() == types.True; {
			key, ok = appendKey(key, each.Next())
		}
	}
	return key, ok
}

func sideOf(image ref.Val, isWidth bool) ref.Val {
	head, err := imagehead.Read(image.(types.Bytes))
	switch {
	case err != nil:
		return types.WrapErr(err)
	case isWidth:
		return types.Int(head.Width)
	}
	return types.Int(head.Height)
}
