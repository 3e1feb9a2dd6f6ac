package yamlfile

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"strings"
)

// errEncodedAgain is the error of a value that is still base64 once a layer is off.
var errEncodedAgain = errors.New("it has more than one layer of base64 too many; store it without the extra encoding")

// Unwrap is Text without the quotes, and the one layer of base64, that tools add on the way into a Secret.
// It is for values that are never base64 themselves: kubeconfigs, PEM and URLs. With errEncodedAgain, it returns the text too.
func Unwrap(value []byte) (string, error) {
	text, err := Text(value)
	if err != nil {
		return "", err
	}
	text = withoutQuotes(text)
	inner, encoded := DecodeText(text)
	if !encoded {
		return text, nil
	}
	inner = withoutQuotes(inner)
	if _, again := DecodeText(inner); again {
		return inner, errEncodedAgain
	}
	return inner, nil
}

// DecodeText removes one layer of base64. What decodes to no text is a word that happens to be base64.
func DecodeText(text string) (string, bool) {
	decoded, encoded := DecodeBase64(text)
	if !encoded {
		return "", false
	}
	inner, err := Text([]byte(decoded))
	return inner, err == nil
}

func withoutQuotes(text string) string {
	inner, quoted := Unquote(text)
	if !quoted {
		return text
	}
	return lineEnds.Replace(inner)
}

// Unquote removes JSON's quotes, a shell's, or the heredoc that `terraform output` prints.
func Unquote(text string) (string, bool) {
	text = strings.TrimSpace(text)
	for _, pair := range [][2]string{{`"`, `"`}, {`'`, `'`}, {"<<EOT\n", "EOT"}, {"<<-EOT\n", "EOT"}} {
		rest, opened := strings.CutPrefix(text, pair[0])
		inner, closed := strings.CutSuffix(rest, pair[1])
		if !opened || !closed {
			continue
		}
		var unescaped string
		if err := json.Unmarshal([]byte(text), &unescaped); err == nil {
			return unescaped, true
		}
		// YAML whose first key and last value are quoted is not itself in quotes.
		firstLine, _, _ := strings.Cut(inner, "\n")
		if strings.HasPrefix(firstLine, "{") || !strings.Contains(firstLine, pair[1]+":") {
			return inner, true
		}
	}
	return "", false
}

// DecodeBase64 decodes either alphabet, with or without padding and white space.
func DecodeBase64(text string) (string, bool) {
	if strings.Contains(text, ":") { // Spares a kubeconfig the copying below.
		return "", false
	}
	text = strings.TrimRight(strings.Join(strings.Fields(text), ""), "=")
	encoding := base64.RawStdEncoding
	if strings.ContainsAny(text, "-_") {
		encoding = base64.RawURLEncoding
	}
	decoded, err := encoding.DecodeString(text)
	return string(decoded), err == nil && len(decoded) > 0
}
