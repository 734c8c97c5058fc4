package jsontensor

import (
	"errors"
	"fmt"

	"github.com/recordmill/recordmill/internal/values/serving"
)

// Form is the layout of the tensors in a predict request. The response has the same.
type Form uint8

const (
	// Rows is a list with an item for each index of the first dimension, which all
	// the tensors share. Its keys are "instances" and "predictions".
	Rows Form = iota
	// Columns gives each tensor whole. Its keys are "inputs" and "outputs".
	Columns
)

// String returns "rows" or "columns".
func (f Form) String() string {
	if f > Columns {
		return fmt.Sprintf("Form(%d)", uint8(f))
	}
	return [...]string{"rows", "columns"}[f]
}

// formKeys holds the top-level key of each Form.
type formKeys [2]string

var (
	requestKeys  = formKeys{Rows: "instances", Columns: "inputs"}
	responseKeys = formKeys{Rows: "predictions", Columns: "outputs"}
)

// pick returns the form of a body from the values of the two keys.
func (k formKeys) pick(rows, columns []byte) (Form, []byte, error) {
	switch {
	case rows != nil && columns == nil:
		return Rows, rows, nil
	case columns != nil && rows == nil:
		return Columns, columns, nil
	}
	return 0, nil, fmt.Errorf("the body must have exactly one of %q and %q", k[Rows], k[Columns])
}

// A PredictRequest asks a model for its outputs.
type PredictRequest struct {
	// Signature is the signature_name, or "" for the model's default.
	Signature string
	Form      Form
	Inputs    map[string]Tensor
}

// A PredictResponse answers a [PredictRequest], in the request's form.
type PredictResponse struct {
	Form    Form
	Outputs map[string]Tensor
}

// ParsePredictRequest reads a request. It calls inputsOf once, with the request's
// signature name, for the name and dtype of each input, and returns its error as is.
//
// Nothing is coerced: an integer dtype takes only integer literals in its range, and
// a string is never a number. A float dtype takes any number, rounded.
func ParsePredictRequest(body []byte, inputsOf func(signature string) (map[string]DType, error)) (*PredictRequest, error) {
	top, err := scanRequest(body)
	if err != nil {
		return nil, err
	}
	form, value, err := requestKeys.pick(top.Instances, top.Inputs)
	if err == nil && form == Rows {
		err = serving.CheckFilled(requestKeys[Rows], value)
	}
	if err != nil {
		return nil, err
	}
	dtypes, err := inputsOf(top.Signature)
	if err != nil {
		return nil, err
	}
	inputs, err := readTensors(requestKeys[form], value, form, dtypes)
	if err != nil {
		return nil, err
	}
	return &PredictRequest{Signature: top.Signature, Form: form, Inputs: inputs}, nil
}

// AppendPredictRequest appends a request, with values written as by [AppendPredictResponse],
// except that any string that is not UTF-8 is base64.
// In the Rows form there must be at least one row.
func AppendPredictRequest(dst []byte, r *PredictRequest) ([]byte, error) {
	out, err := openRequest(dst, r.Signature)
	if err != nil {
		return dst, err
	}
	if out, err = appendTensors(out, requestKeys, r.Form, r.Inputs); err != nil {
		return dst, err
	}
	for _, t := range r.Inputs {
		if r.Form == Rows && t.Shape[0] == 0 {
			return dst, errors.New("instances: there are no rows")
		}
	}
	return append(out, '}'), nil
}

// ParsePredictResponse reads a response, given the name and dtype of each output.
func ParsePredictResponse(body []byte, outputs map[string]DType) (*PredictResponse, error) {
	found, err := scanResponse(body, responseKeys[:]...)
	if err != nil {
		return nil, err
	}
	form, value, err := responseKeys.pick(found[Rows], found[Columns])
	if err != nil {
		return nil, err
	}
	tensors, err := readTensors(responseKeys[form], value, form, outputs)
	if err != nil {
		return nil, err
	}
	return &PredictResponse{Form: form, Outputs: tensors}, nil
}

// AppendPredictResponse appends a response. A single tensor is written without its
// name, and several in the order of their names. A string is written as base64 if
// its tensor's name ends in "_bytes". Any other keeps its bytes, as in TensorFlow
// Serving, so that binary data under another name is not valid JSON. A float gets 6
// significant digits if they give it back exactly, or else 9, or 17 for a float64.
func AppendPredictResponse(dst []byte, r *PredictResponse) ([]byte, error) {
	out, err := appendTensors(append(dst, '{'), responseKeys, r.Form, r.Outputs)
	if err != nil {
		return dst, err
	}
	return append(out, '}'), nil
}
