package template

import "slices"

// MayBeEqual is CouldBe, but knows that texts with the same opaque values differ if what is around those does.
func MayBeEqual(a, b string) bool {
	if a == b {
		return true
	}
	return CouldBe(a, b) && !slices.Equal(placeholderPattern.FindAllString(a, -1), placeholderPattern.FindAllString(b, -1))
}
