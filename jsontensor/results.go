package jsontensor

import (
	"errors"
	"fmt"

	"github.com/recordmill/recordmill/internal/values/jsonscan"
	"github.com/recordmill/recordmill/internal/values/serving"
)

// A Class is one label that a classifier weighed, with its score.
type Class struct {
	Label string
	Score float32
}

var scoreCodec = floatCodec[float32]()

// AppendClassifyResponse appends the classes of each example. There must be at least one example.
func AppendClassifyResponse(dst []byte, results [][]Class) ([]byte, error) {
	return appendResults(dst, results, func(dst []byte, classes []Class) []byte { return appendList(dst, classes, appendClass) })
}

// AppendRegressResponse appends the value of each example. There must be at least one.
func AppendRegressResponse(dst []byte, results []float32) ([]byte, error) {
	return appendResults(dst, results, appendFloat)
}

// ParseClassifyResponse reads the classes of each example.
func ParseClassifyResponse(body []byte) ([][]Class, error) { return parseResults(body, parseClasses) }

// ParseRegressResponse reads the value of each example.
func ParseRegressResponse(body []byte) ([]float32, error) {
	return parseResults(body, scoreCodec.parse)
}

func appendResults[T any](dst []byte, results []T, write func([]byte, T) []byte) ([]byte, error) {
	if len(results) == 0 {
		return dst, errors.New("there are no results")
	}
	return append(appendList(append(dst, `{"results":`...), results, write), '}'), nil
}

func appendClass(dst []byte, c Class) []byte {
	dst = appendRaw(append(dst, '['), c.Label)
	return append(appendFloat(append(dst, ','), c.Score), ']')
}

func parseResults[T any](body []byte, parse func(value []byte) (T, error)) (results []T, _ error) {
	found, err := scanResponse(body, "results")
	if err != nil {
		return nil, err
	}
	if found[0] == nil {
		return nil, errors.New(`the body has no "results"`)
	}
	if err := serving.CheckFilled("results", found[0]); err != nil {
		return nil, err
	}
	for i, value := range serving.Elements(found[0]) {
		result, err := parse(value)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", serving.IndexPath("results", i), err)
		}
		results = append(results, result)
	}
	return results, nil
}

func parseClasses(list []byte) (classes []Class, _ error) {
	if !serving.IsList(list) {
		return nil, serving.Want("a list of classes", list)
	}
	for _, pair := range serving.Elements(list) {
		class, ok := parseClass(pair)
		if !ok {
			return nil, serving.Want("a list of a label and a score", pair)
		}
		classes = append(classes, class)
	}
	return classes, nil
}

func parseClass(pair []byte) (c Class, ok bool) {
	var s jsonscan.Scanner
	s.Reset(pair[1:])
	if !serving.IsList(pair) || !s.Element(0) {
		return c, false
	}
	if c.Label, ok = stringCodec.read(nextScalar(&s)); !ok || !s.Element(1) {
		return c, false
	}
	c.Score, ok = scoreCodec.read(nextScalar(&s))
	return c, ok && !s.Element(2)
}
