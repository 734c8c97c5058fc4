package checksum

import (
	"bytes"
	"fmt"
)

const sealFormat = ",\n \"crc32c\": %d\n}\n"

// Seal gives an indented JSON object a last member that holds the checksum of all the bytes before it.
func Seal(object []byte) []byte {
	object = bytes.TrimSuffix(object, []byte("\n}\n"))
	return fmt.Appendf(object, sealFormat, Update(0, object))
}

// IsSealed reports whether an object is as Seal left it.
func IsSealed(object []byte) bool {
	end := max(bytes.LastIndexByte(object, ','), 0)
	return string(object[end:]) == fmt.Sprintf(sealFormat, Update(0, object[:end]))
}
