package specs

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/recordmill/recordmill/internal/display"
	"github.com/recordmill/recordmill/internal/textenc"
)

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
		}
	}
	return Problem{Position{path, max(line, 1), 1}, message}
}
