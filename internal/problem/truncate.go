package problem

import (
	"fmt"
	"strings"
)

// MaxMessageLength is the CRDs' limit, in characters, for the message of a condition.
const MaxMessageLength = 4096

// Truncate cuts text to at most limit characters of valid UTF-8.
func Truncate(text string, limit int) string {
	return fmt.Sprintf("%.*s", limit, strings.ToValidUTF8(text, ""))
}
