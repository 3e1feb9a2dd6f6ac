package tree

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v2"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	strictjson "sigs.k8s.io/json"

	"fleetcluster.dev/fleetcluster/internal/inputs/yamlfile"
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

// values returns what a document holds: any number of JSON values, as jq prints them, and then one in YAML.
func (d document) values(aliases *yamlfile.AliasBudget) ([]any, error) {
	var values []any
	decoder := json.NewDecoder(strings.NewReader(d.text))
	rest := d
	for {
		var encoded json.RawMessage
		if !startsAsJSON(rest.text) || decoder.Decode(&encoded) != nil {
			break
		}
		var value any
		duplicates, err := strictjson.UnmarshalStrict(encoded, &value, strictjson.DisallowDuplicateFields)
		end := int(decoder.InputOffset())
		read := rest.text[:len(rest.text)-len(d.text[end:])]
		rest.text = d.text[end:]
		rest.line += strings.Count(read, "\n")
		if err != nil {
			return nil, fmt.Errorf("line %d: the JSON that ends here has a number that is too large; quote it", rest.line)
		}
		if len(duplicates) > 0 {
			return nil, fmt.Errorf("line %d: the JSON that ends here has a key twice; remove one", rest.line)
		}
		values = append(values, value)
	}
	if strings.TrimSpace(rest.text) == "" {
		return values, nil
	}
	last, err := rest.yamlValue(aliases)
	return append(values, last), err
}

func startsAsJSON(text string) bool {
	text = strings.TrimSpace(text)
	return strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[")
}

// yamlValue decodes with kubectl's parser.
func (d document) yamlValue(aliases *yamlfile.AliasBudget) (any, error) {
	hasAliases := yamlfile.MayHaveAliases(d.text)
	if hasAliases {
		if err := aliases.Spend(d.text, d.line); err != nil {
			return nil, err
		}
	}
	decoder := yaml.NewDecoder(strings.NewReader(d.text))
	decoder.SetStrict(!hasAliases) // Spend has then looked for duplicate keys.
	var value any
	err := decoder.Decode(&value)
	if errors.Is(err, io.EOF) {
		return nil, nil //nolint:nilnil // A document of comments is null.
	}
	if err != nil {
		return nil, d.explain(err)
	}
	// kubectl would pass over the rest in silence.
	if err := decoder.Decode(&struct{}{}); !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("line %d: document %d, which starts here, is not valid YAML, as it has more after its end; "+
			"put a line with --- between objects, and check their indentation", d.line, d.number)
	}
	value, err = withTextKeys(value)
	if err != nil {
		return nil, d.locate(err)
	}
	return value, nil
}

// withTextKeys makes a YAML value one that JSON can encode. sigs.k8s.io/yaml does so only for a text that it parses
// itself, and does not tell whether it has read all of that.
func withTextKeys(value any) (any, error) {
	switch value := value.(type) {
	case []any:
		for i, item := range value {
			converted, err := withTextKeys(item)
			if err != nil {
				return nil, err
			}
			value[i] = converted
		}
	case map[any]any:
		fields := make(map[string]any, len(value))
		for key, field := range value {
			converted, err := withTextKeys(field)
			if err != nil {
				return nil, err
			}
			fields[fmt.Sprint(key)] = converted
		}
		if _, hasNull := value[nil]; hasNull || len(fields) < len(value) {
			return nil, errors.New("it has a key that is null, or one twice; quote or remove it")
		}
		return fields, nil
	}
	return value, nil
}

func (d document) locate(err error) error {
	return fmt.Errorf("line %d: document %d: %w", d.line, d.number, err)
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
	return fmt.Errorf("line %d: document %d is not valid YAML here or just before; "+
		"check the indentation and quotes, and that it has no tab or no-break space",
		d.line+offset, d.number)
}
