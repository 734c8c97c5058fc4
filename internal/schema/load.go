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

// Load reads a spec that has no steps, as a dataset's own has none. A wrong one gives an error of type [Problems].
func Load(ctx context.Context, path string, vars map[string]string) (*Spec, error) {
	return checked(Loader{Vars: vars}.Read(ctx, path))
}

// Parse is [Load] for a spec that is already in memory.
func Parse(data []byte) (*Spec, error) { return checked(Loader{}.Parse(data)) }

func checked(spec *Spec, err error) (*Spec, error) {
	if err != nil {
		return nil, err
	}
	return spec, spec.Validate()
}

// A Loader turns YAML into a spec, which is still to be checked.
type Loader struct {
	// Vars fill ${NAME} in paths and expressions.
	Vars map[string]string
	// Steps is by kind.
	Steps map[string]StepDecoder
}

// Read reads a file. With an error of type [Problems] it also returns what could be read of the spec, or nil.
func (l Loader) Read(ctx context.Context, path string) (*Spec, error) {
	data, err := storage.ReadAtMost(ctx, path, maxFileSize)
	if err != nil {
		return nil, err
	}
	if path == "/dev/stdin" || strings.HasPrefix(path, "/dev/fd/") {
		path = "spec" // one that a program hands over has no folder
	}
	return l.parse(ctx, path, data)
}

// Parse is Read for a spec that is already in memory. Its paths are relative to the working folder.
func (l Loader) Parse(data []byte) (*Spec, error) { return l.parse(context.Background(), "spec", data) }

func (l Loader) parse(ctx context.Context, path string, data []byte) (*Spec, error) {
	d := &Decoder{ctx: ctx, file: path, vars: l.Vars, stepKinds: l.Steps, budget: maxNodes}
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
	spec.Source = string(text)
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
