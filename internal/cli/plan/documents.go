package plan

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// document is one YAML document of a file, and the line that it starts on.
type document struct {
	text []byte
	line int
}

// splitDocuments cuts where kubectl does.
func splitDocuments(text string) (documents []document) {
	number, open := 0, false
	for line := range strings.Lines(text) {
		number++
		if rest, separates := strings.CutPrefix(line, "---"); separates {
			open = false
			if rest = strings.TrimSpace(rest); rest == "" || rest[0] == '#' {
				continue
			}
		}
		if !open {
			documents, open = append(documents, document{line: number}), true
		}
		last := &documents[len(documents)-1]
		last.text = append(last.text, line...)
	}
	return documents
}

var parserLine = regexp.MustCompile(`^yaml: (unmarshal errors:\s+)?line (\d+):`)

// explain takes only the line from the parser's error, which could quote a Secret.
func (d document) explain(number int, err error) error {
	match := parserLine.FindStringSubmatch(err.Error())
	if match == nil {
		return fmt.Errorf("line %d: document %d, which starts here, is not valid YAML; check its quotes, anchors and tags", d.line, number)
	}
	offset, _ := strconv.Atoi(match[2]) // It is digits.
	if match[1] != "" {
		return fmt.Errorf("line %d: document %d has a key twice; remove one", d.line+offset-1, number)
	}
	// The parser counts from 1 where it cannot read a token, and from 0 where it does not expect one.
	if !unexpectedToken.MatchString(err.Error()) || offset >= strings.Count(string(d.text), "\n") {
		offset--
	}
	return fmt.Errorf("line %d: document %d is not valid YAML here or just before; check the indentation and quotes", d.line+offset, number)
}

var unexpectedToken = regexp.MustCompile(`did not find expected (key|node content|'-' indicator|',' or|<document start>)`)
