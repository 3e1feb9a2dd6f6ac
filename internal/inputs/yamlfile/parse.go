package yamlfile

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Limits bound a document, both as written and with its aliases expanded.
type Limits struct {
	Bytes int
	// Depth counts nested maps and lists.
	Depth int
	// RepeatedKeys lets a map have a key again, with the same value.
	RepeatedKeys bool
}

// CheckSize refuses a size in bytes that is past the limit.
func (l Limits) CheckSize(size int) error {
	if size > l.Bytes {
		return fmt.Errorf("it is larger than the limit of %d KiB; remove what is not needed", l.Bytes>>10)
	}
	return nil
}

// Memory estimates the bytes that a text and its nodes take. A separator can make two nodes, of some 200 bytes each.
func Memory(text string) int {
	return 2*len(text) + 400*(separators(text)+1)
}

func separators(text string) int {
	count := 0
	for _, separator := range []string{",", ":", "[", "{", "?", "- ", "-\t", "-\n", "\u0085", "\u2028", "\u2029"} {
		count += strings.Count(text, separator)
	}
	return count
}

// checkSeparators bounds the parser's memory, as two bytes of input can make a node.
func checkSeparators(text string) error {
	const most = 100_000
	if separators(text) > most {
		return fmt.Errorf("it has more than %d entries and separators; remove what is not needed", most)
	}
	return nil
}

// Parse reads the one document in the result of Text. A text without a document gives an empty node.
func Parse(text string, limits Limits) (*Node, error) {
	if err := cmp.Or(limits.CheckSize(len(text)), checkSeparators(text), CheckNoFence(text)); err != nil {
		return nil, err
	}
	root, err := OnlyDocument(jsonAsYAML(text))
	if err != nil {
		return nil, err
	}
	return root, (&resolver{limits: limits}).resolve(root, 0, 0)
}

// OnlyDocument returns a document as it is written. It skips empty ones, which a stray --- leaves.
func OnlyDocument(text string) (*Node, error) {
	root := &Node{}
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, explain(text, err)
		case len(document.Content) == 0 || (*Node)(document.Content[0]).IsNull():
		case root.Kind != 0:
			return nil, fmt.Errorf("line %d starts a second YAML document; keep one document in a file", document.Line)
		default:
			root = (*Node)(document.Content[0])
		}
	}
}

var jsonEscape = regexp.MustCompile(`\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\.`)

// jsonAsYAML rewrites the little that JSON allows and the YAML parser does not:
// tabs at the margin, escaped slashes and surrogate pairs.
func jsonAsYAML(text string) string {
	if !strings.HasPrefix(strings.TrimSpace(text), "{") || !json.Valid([]byte(text)) {
		return text
	}
	return jsonEscape.ReplaceAllStringFunc(strings.ReplaceAll(text, "\t", " "), func(escape string) string {
		isPair := len(escape) == len(`\ud83d\ude00`)
		if escape != `\/` && !isPair {
			return escape
		}
		var character string
		if err := json.Unmarshal([]byte(`"`+escape+`"`), &character); err != nil {
			return escape
		}
		return character
	})
}
