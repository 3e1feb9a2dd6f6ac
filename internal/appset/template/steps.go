package template

import (
	"reflect"
	"strings"
)

// ApplicationSets come from pull requests and from tenants, so their time and memory are bounded.
// A step takes some tenths of a microsecond, or keeps some tens of bytes.
const (
	// One generation of a set may take baseSteps, and stepsPerCluster for each cluster that it is given.
	baseSteps       = 3_000_000
	stepsPerCluster = 15_000
	// maxRenderingSteps bounds one rendering of one template, and with it the depth of the stack.
	maxRenderingSteps = 1_000_000
	// maxValueSize bounds a template's output and each value on the way, in bytes and elements.
	maxValueSize = 1 << 20
	// MaxFileSize bounds a file that a Git generator reads, and what the aliases of any YAML expand to.
	MaxFileSize = 4 << 20
)

// What work costs.
const (
	BytesPerStep       = 32
	ParsedBytesPerStep = 8
	StepsPerMap        = 10
	stepsPerFunction   = 8
)

var (
	errTooLarge = NotEvaluated("it makes a value of more than %d MiB", maxValueSize>>20)
	errTooSlow  = NotEvaluated("it takes too many steps to evaluate")
)

// Steps counts down the work on one ApplicationSet.
type Steps struct {
	left int
	// floor is what the present rendering must leave.
	floor int
}

// StepsFor returns the work that a set may take for some number of clusters.
func StepsFor(clusters int) Steps { return Steps{left: baseSteps + clusters*stepsPerCluster} }

// Charge is for where there is no error to return. The next Spend fails instead.
func (s *Steps) Charge(steps int) { s.left -= steps }

// Spend counts work, and fails once there has been too much.
func (s *Steps) Spend(steps int) error {
	s.Charge(steps)
	return s.Err()
}

// Err is not nil once there has been too much work.
func (s *Steps) Err() error {
	if s.left < s.floor {
		return errTooSlow
	}
	return nil
}

// Size counts a value's bytes and elements, and stops soon after MaxFileSize.
func Size(value any) int { return sizeOf(reflect.ValueOf(value), MaxFileSize) }

// sizeOf counts a value's bytes and elements, and stops soon after limit. So it ends on a value that holds itself.
func sizeOf(value reflect.Value, limit int) int { return sizeAt(value, limit, 0) }

// sizeAt counts the depth too, as indentation would.
func sizeAt(value reflect.Value, limit, depth int) int {
	size := 8 + depth
	switch value.Kind() {
	case reflect.String:
		size += value.Len()
	case reflect.Interface:
		return sizeAt(value.Elem(), limit, depth)
	case reflect.Slice:
		for i := 0; i < value.Len() && size <= limit; i++ {
			size += sizeAt(value.Index(i), limit-size, depth+1)
		}
	case reflect.Map:
		for entry := value.MapRange(); size <= limit && entry.Next(); {
			size += sizeAt(entry.Key(), limit, 0)
			size += sizeAt(entry.Value(), limit-size, depth+1)
		}
	}
	return size
}

// boundedBuilder fails past maxValueSize.
type boundedBuilder struct{ strings.Builder }

func (b *boundedBuilder) Write(text []byte) (int, error) {
	if b.Len()+len(text) > maxValueSize {
		return 0, errTooLarge
	}
	return b.Builder.Write(text)
}
