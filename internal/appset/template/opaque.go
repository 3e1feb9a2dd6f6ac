package template

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// An opaque value is a placeholder inside a string. It holds a hash of all that the value depends on, so two
// placeholders are equal if the values are certain to be, whatever they are.
const placeholderStart, placeholderEnd = "\uE000", "\uE001"

// AnyValue is an opaque value of which nothing is known.
const AnyValue = placeholderStart + placeholderEnd

// hiddenMark follows placeholderStart in the value of Hidden, and unseenMark follows that in the value of Unseen.
const hiddenMark, unseenMark = "hidden", "unseen"

// These are how such values are shown.
const (
	HiddenText = "(hidden)"
	UnseenText = "(unseen)"
)

var placeholderPattern = regexp.MustCompile(
	placeholderStart + "(?:" + hiddenMark + ")?(?:" + unseenMark + ")?[0-9a-f]*" + placeholderEnd,
)

// Hidden returns the opaque value that stands for a text which must not be printed. Equal texts give equal values.
func Hidden(value string) string {
	return placeholderStart + hiddenMark + Digest(value) + placeholderEnd
}

// Unseen is Hidden for a text of which only the place is known.
func Unseen(place string) string {
	return placeholderStart + hiddenMark + unseenMark + Digest(place) + placeholderEnd
}

// IsUnseen reports whether a text holds a value of Unseen.
func IsUnseen(text string) bool {
	return strings.Contains(text, placeholderStart+hiddenMark+unseenMark)
}

// IsHidden reports whether a text holds a value of Hidden or Unseen.
func IsHidden(text string) bool { return strings.Contains(text, placeholderStart+hiddenMark) }

// ExpectHidden must be called before a template may read a value of Hidden.
// Until then, a Renderer looks for opaque values only once it has made one.
func (r *Renderer) ExpectHidden() { r.expectsHidden = true }

// ExpectsHidden reports whether ExpectHidden has been called.
func (r *Renderer) ExpectsHidden() bool { return r.expectsHidden }

// Placeholder returns the opaque value of an expression, given what that reads.
func (r *Renderer) Placeholder(expression, inputs string) string {
	r.Steps.Charge(10 + (len(expression)+len(inputs))/BytesPerStep)
	placeholder := placeholderStart + Digest(expression+"\x00"+inputs) + placeholderEnd
	if _, known := r.expressions[placeholder]; !known {
		r.expressions[placeholder] = fmt.Sprintf("%.200s", r.Show(expression))
	}
	return placeholder
}

// Parameter returns the opaque value of a parameter.
func (r *Renderer) Parameter(key string, inputs ...any) string {
	return r.Placeholder("{{"+key+"}}", Canonical(inputs))
}

// Digest returns a short hash.
func Digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:12])
}

// Show spells each opaque value as the expression that it came from.
func (r *Renderer) Show(text string) string {
	if !IsOpaque(text) {
		return text
	}
	return placeholderPattern.ReplaceAllStringFunc(text, func(placeholder string) string {
		if IsUnseen(placeholder) {
			return UnseenText
		}
		if IsHidden(placeholder) {
			return HiddenText
		}
		return r.expressions[placeholder]
	})
}

// ReplaceOpaque puts a replacement in the place of each opaque value.
func ReplaceOpaque(text, replacement string) string {
	return placeholderPattern.ReplaceAllString(text, replacement)
}

// IsOpaque reports whether a text holds an opaque value.
func IsOpaque(text string) bool { return strings.Contains(text, placeholderStart) }

// IsOpaqueValue is IsOpaque for free-form data, of which only a string can be opaque.
func IsOpaqueValue(value any) bool {
	text, _ := value.(string)
	return IsOpaque(text)
}

// CouldBe reports whether two strings can be equal, for some value of their placeholders.
func CouldBe(a, b string) bool {
	if !IsOpaque(a) {
		a, b = b, a
	}
	if !IsOpaque(a) {
		return a == b
	}
	prefix, middle, suffix := cutAtPlaceholders(a)
	if IsOpaque(b) {
		otherPrefix, _, otherSuffix := cutAtPlaceholders(b)
		return (strings.HasPrefix(prefix, otherPrefix) || strings.HasPrefix(otherPrefix, prefix)) &&
			(strings.HasSuffix(suffix, otherSuffix) || strings.HasSuffix(otherSuffix, suffix))
	}
	rest, found := strings.CutPrefix(b, prefix)
	for found && middle != "" {
		var literal string
		_, middle, _ = strings.Cut(middle, placeholderEnd)
		literal, middle, _ = strings.Cut(middle, placeholderStart)
		_, rest, found = strings.Cut(rest, literal)
	}
	return found && strings.HasSuffix(rest, suffix)
}

// cutAtPlaceholders cuts at the start of the first and at the end of the last.
func cutAtPlaceholders(text string) (prefix, middle, suffix string) {
	prefix, middle, _ = strings.Cut(text, placeholderStart)
	if end := strings.LastIndex(middle, placeholderEnd); end >= 0 {
		suffix = middle[end+len(placeholderEnd):]
		middle = middle[:end]
	}
	return prefix, middle, suffix
}

type notEvaluatedError struct{ error }

// NotEvaluated returns an error for a limit of ours: Argo CD may well generate the set. Any other is Argo CD's too.
func NotEvaluated(format string, args ...any) error {
	return notEvaluatedError{fmt.Errorf(format, args...)}
}

// IsNotEvaluated reports whether an error came from NotEvaluated.
func IsNotEvaluated(err error) bool { return errors.As(err, &notEvaluatedError{}) }
