package tfexample

import (
	"errors"
	"fmt"
	"io"

	"google.golang.org/protobuf/encoding/protowire"
)

// Every field of these messages has the number 1, 2 or 3, so its tag fits a byte.
const (
	firstField  = 1<<3 | uint64(protowire.BytesType)
	secondField = 2<<3 | uint64(protowire.BytesType)
	thirdField  = 3<<3 | uint64(protowire.BytesType)
	singleInt64 = 1<<3 | uint64(protowire.VarintType)
	singleFloat = 1<<3 | uint64(protowire.Fixed32Type)
)

var (
	errMalformed = errors.New("invalid protocol buffer")
	errCutOff    = fmt.Errorf("%w: a field is cut off", errMalformed)
	errKey       = fmt.Errorf("%w: the key is not UTF-8", errMalformed)
)

// nextField splits the first field off a message that is not empty. The value has
// no length in front. A tag holds the wire type, so a caller that compares tags
// takes a known number with the wrong type for unknown, as proto.Unmarshal does.
func nextField(message []byte) (tag uint64, value, rest []byte, err error) {
	if len(message) >= 2 && message[0] >= 1<<3 && message[0]&0x87 == byte(protowire.BytesType) && message[1] < 0x80 {
		if end := 2 + int(message[1]); end <= len(message) {
			return uint64(message[0]), message[2:end:end], message[end:], nil
		}
	}
	return nextFieldSlow(message)
}

func nextFieldSlow(message []byte) (tag uint64, value, rest []byte, err error) {
	number, wireType, n := protowire.ConsumeTag(message)
	if n < 0 {
		return 0, nil, nil, wireError(n)
	}
	if number > protowire.MaxValidNumber {
		return 0, nil, nil, errMalformed
	}
	message = message[n:]
	if wireType == protowire.BytesType {
		value, n = protowire.ConsumeBytes(message)
	} else {
		n = protowire.ConsumeFieldValue(number, wireType, message)
		value = message[:max(n, 0)]
	}
	if n < 0 {
		return 0, nil, nil, wireError(n)
	}
	return protowire.EncodeTag(number, wireType), value[:len(value):len(value)], message[n:], nil
}

// wireError avoids protowire's own messages, whose wording varies on purpose.
func wireError(code int) error {
	if errors.Is(protowire.ParseError(code), io.ErrUnexpectedEOF) {
		return errCutOff
	}
	return errMalformed
}

// eachField calls visit on the value of every field that has the given tag.
func eachField(message []byte, want uint64, visit func(value []byte) error) error {
	for len(message) > 0 {
		tag, value, rest, err := nextField(message)
		if err == nil && tag == want {
			err = visit(value)
		}
		if err != nil {
			return err
		}
		message = rest
	}
	return nil
}
