package plan

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"
)

// document is one YAML document of a file. Its errors give a line, and none of the parser's words, which can quote a Secret.
type document struct {
	text string
	// number counts from 1, and line is where it starts.
	number, line int
}

// splitDocuments cuts a file where kubectl does.
func splitDocuments(text string) ([]document, error) {
	reader := utilyaml.NewYAMLReader(bufio.NewReader(strings.NewReader(text)))
	var documents []document
	line := 1
	for {
		body, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return documents, nil
		}
		if err != nil {
			return nil, fmt.Errorf("line %d: the next --- has text after it, which kubectl refuses; move that to a new line",
				line)
		}
		next := document{text: string(body), number: len(documents) + 1, line: line}
		documents = append(documents, next)
		line += next.lines() + 1 // The separator is in neither document.
	}
}

func (d document) lines() int { return strings.Count(d.text, "\n") }

// objects returns the JSON of what a document holds: one object in YAML, or any number in JSON, as jq prints them.
func (d document) objects() ([]json.RawMessage, error) {
	// apimachinery's decoder is not strict: of a key that is given twice, it keeps the last in silence.
	first, err := yaml.YAMLToJSONStrict([]byte(d.text))
	if err != nil {
		return nil, d.explain(err)
	}
	if !utilyaml.IsJSONBuffer([]byte(d.text)) {
		// The decoder would parse it again, which takes BenchmarkPlan past its limit of CPU time.
		return []json.RawMessage{first}, nil
	}
	decoder := utilyaml.NewYAMLOrJSONDecoder(strings.NewReader(d.text), len(d.text))
	var objects []json.RawMessage
	for {
		var object json.RawMessage
		err := decoder.Decode(&object)
		if errors.Is(err, io.EOF) {
			return objects, nil
		}
		if err != nil {
			return nil, fmt.Errorf("line %d: document %d, which starts here, is not valid JSON after object %d; "+
				"check that it is whole",
				d.line, d.number, len(objects))
		}
		objects = append(objects, object)
	}
}

var (
	parserLine      = regexp.MustCompile(`^yaml: (unmarshal errors:\s+)?line (\d+):`)
	unexpectedToken = regexp.MustCompile(`did not find expected (key|node content|'-' indicator|',' or|<document start>)`)
)

// explain takes only the line from the YAML parser's error.
func (d document) explain(err error) error {
	match := parserLine.FindStringSubmatch(err.Error())
	if match == nil {
		return fmt.Errorf("line %d: document %d, which starts here, is not valid YAML; check its quotes, anchors and tags",
			d.line, d.number)
	}
	offset, _ := strconv.Atoi(match[2]) // It is digits.
	if match[1] != "" {
		return fmt.Errorf("line %d: document %d has a key twice; remove one", d.line+offset-1, d.number)
	}
	// The parser counts from 1 where it cannot read a token, and from 0 where it does not expect one.
	if !unexpectedToken.MatchString(err.Error()) || offset >= d.lines() {
		offset--
	}
	return fmt.Errorf("line %d: document %d is not valid YAML here or just before; check the indentation and quotes",
		d.line+offset, d.number)
}
