package inventory

import (
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

func isLabelKey(key string) bool {
	if strings.Contains(key, "/") {
		return len(validation.IsQualifiedName(key)) == 0
	}
	return key != "" && isLabelValue(key)
}

// isLabelValue is validation.IsValidLabelValue, whose regular expression would take a quarter of the time of Parse.
func isLabelValue(value string) bool {
	const punctuation = "-_."
	isForbidden := func(r rune) bool {
		isAlphanumeric := r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9'
		return !isAlphanumeric && !strings.ContainsRune(punctuation, r)
	}
	return len(value) <= validation.LabelValueMaxLength &&
		strings.Trim(value, punctuation) == value &&
		!strings.ContainsFunc(value, isForbidden)
}
