package schema

import (
	"bytes"
	"context"
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/support/display"
	"github.com/recordmill/recordmill/internal/values/textenc"
)

// The limits on a spec, and on all its files of names together.
const (
	maxFileSize  = 16 << 20
	maxNamesSize = 256 << 20
)

// Load reads a spec from local disk or a bucket. Vars fill ${NAME} in its paths.
//
// A wrong spec gives an error of type [Problems], and with it whatever part of
// the spec is sound, or nil.
func Load(ctx context.Context, path string, vars map[string]string) (*Spec, error) {
	data, err := storage.ReadAtMost(ctx, path, maxFileSize)
	if err != nil {
		return nil, err
	}
	return parse(ctx, path, data, vars)
}

// Parse is [Load] for a spec that is already in memory. Its paths are relative to the working folder.
func Parse(data []byte) (*Spec, error) { return parse(context.Background(), "spec", data, nil) }

func parse(ctx context.Context, path string, data []byte, vars map[string]string) (*Spec, error) {
	d := &decoder{ctx: ctx, file: path, vars: vars, budget: maxNodes}
	root, err := parseYAML(data)
	if err != nil {
		return nil, Problems{syntaxProblem(path, data, err)}
	}
	text, _ := textenc.Decode(data) // it has been parsed
	d.lines = strings.Split(string(text), "\n")
	var spec *Spec
	if expandedSize(root, map[*yaml.Node]int{}) <= maxNodes {
		spec = d.spec(root)
	}
	if spec == nil || d.budget < 0 {
		return nil, Problems{{d.position(root), "the spec expands to more than " + display.Number(maxNodes) + " values; look for aliases that nest"}}
	}
	spec.Features = spec.check(&d.problems)
	return spec, d.problems.Err()
}

// parseYAML returns the root of the one document in data, however its text is encoded.
func parseYAML(data []byte) (*yaml.Node, error) {
	text, err := textenc.Decode(data)
	if err != nil {
		return nil, err
	}
	var document, second yaml.Node
	documents := yaml.NewDecoder(bytes.NewReader(text))
	if err := documents.Decode(&document); err == io.EOF {
		return nil, errors.New("the spec is empty; it needs a name and features")
	} else if err != nil {
		return nil, err
	}
	if err := documents.Decode(&second); err != nil && err != io.EOF {
		return nil, err
	} else if err == nil && !isNull(second.Content[0]) {
		return nil, errors.New("line " + strconv.Itoa(second.Line) + ": a spec is one YAML document, but another begins here")
	}
	return document.Content[0], nil
}

var syntaxPattern = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`)

// expressionPattern matches the expressions that YAML takes for something else.
var expressionPattern = regexp.MustCompile(`:\s+[^'\s].* \? .*:|:\s+"[^"]*"\s*[+=!.i]|value:\s+[^']*\[`)

// syntaxProblem places an error of parseYAML, whose line is known only from its words.
func syntaxProblem(path string, data []byte, err error) Problem {
	parts := syntaxPattern.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(parts[1])
	message := display.Escape(parts[2])
	text, _ := textenc.Decode(data) // if that failed, it is the problem
	// The parser's line can be one off, and its words name neither of these usual causes.
	lines := strings.Split(string(text), "\n")
	for _, near := range lines[min(max(line-2, 0), len(lines)):min(line+1, len(lines))] {
		if strings.HasPrefix(strings.TrimLeft(near, " "), "\t") {
			message += "; indent with spaces, not tabs"
			break
		} else if strings.Contains(near, "\u00a0") {
			message += "; the line holds a no-break space"
			break
		} else if expressionPattern.MatchString(near) {
			message += "; put an expression in single quotes if it begins with a quote or a bracket, or holds a colon"
			break
		}
	}
	return Problem{Position{path, max(line, 1), 1}, message}
}
