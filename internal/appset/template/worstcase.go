package template

import (
	"math"
	"reflect"
	"regexp"
	"regexp/syntax"
	"strconv"
	"strings"
)

// worstCases has the functions whose work can far exceed their arguments, by their names in lower case and without "must".
// Each returns the size of a value that would take as much.
var worstCases = map[string]func(args []reflect.Value) int{
	"repeat": func(args []reflect.Value) int { return magnitude(args[0]) * args[1].Len() },
	"indent": indentSize, "nindent": indentSize,
	"until": rangeSize, "untilstep": rangeSize,
	"seq": func(args []reflect.Value) int { return rangeSize(elementsOf(args[0])) },
	"replace": func(args []reflect.Value) int {
		return (1 + strings.Count(args[2].String(), args[0].String())) * args[1].Len()
	},
	"wrapwith": func(args []reflect.Value) int { return args[1].Len() * args[2].Len() },
	"join":     productSize, "without": productSize, "trimall": productSize,
	"uniq": func(args []reflect.Value) int { return productSize([]reflect.Value{args[0], args[0]}) / 4 },
	"mulf": floatsSize, "divf": floatsSize,
	"printf": printfSize,

	"regexmatch": searchSize, "regexfind": searchSize,
	"regexfindall": searchAllSize, "regexsplit": searchAllSize,
	"regexreplaceall": replaceAllSize, "regexreplaceallliteral": replaceAllSize,
}

func magnitude(number reflect.Value) int {
	return int(min(math.Abs(float64(number.Int())), maxValueSize+1))
}

func elementsOf(list reflect.Value) []reflect.Value {
	elements := make([]reflect.Value, list.Len())
	for i := range elements {
		elements[i] = list.Index(i)
	}
	return elements
}

func indentSize(args []reflect.Value) int {
	return magnitude(args[0]) * (1 + strings.Count(args[1].String(), "\n"))
}

func rangeSize(args []reflect.Value) (size int) {
	for _, arg := range args {
		size += 8 * magnitude(arg)
	}
	return size
}

func productSize(args []reflect.Value) int {
	return sizeOf(args[0], maxValueSize) * sizeOf(args[1], maxValueSize) / 8
}

// floatsSize counts the digits of a product, which Sprig keeps exactly.
func floatsSize(args []reflect.Value) int {
	size := sizeOf(args[0], maxValueSize) + sizeOf(args[1], maxValueSize)
	return size * size
}

var verb = regexp.MustCompile(`%[^a-zA-Z%]*`)

// printfSize counts a width for each element of the arguments, and all of them anew for each verb with an index.
func printfSize(args []reflect.Value) (size int) {
	arguments := sizeOf(args[1], maxValueSize)
	for _, flags := range verb.FindAllString(args[0].String(), -1) {
		if strings.Contains(flags, "*") {
			return maxValueSize + 1
		}
		size += strings.Count(flags, "[") * arguments
		for digits := range strings.FieldsFuncSeq(flags, func(r rune) bool { return r < '0' || r > '9' }) {
			width, _ := strconv.Atoi(digits) // It gives the largest number for one that is too large.
			size += min(width, maxValueSize) * (1 + arguments/8)
		}
	}
	return size
}

// searchSize is the size of a pattern's program, times that of the text.
func searchSize(args []reflect.Value) int {
	pattern := args[0].String()
	program := len(pattern)
	if parsed, err := syntax.Parse(pattern, syntax.Perl); err == nil {
		program += programSize(parsed)
	}
	return program * (100 + args[1].Len()/4)
}

func programSize(expression *syntax.Regexp) int {
	size := 1 + len(expression.Rune)/8
	for _, sub := range expression.Sub {
		size += programSize(sub)
	}
	return size * max(1, expression.Min, expression.Max)
}

// searchAllSize allows for each match to read the text to its end.
func searchAllSize(args []reflect.Value) int { return searchSize(args) * (1 + args[1].Len()/512) }

func replaceAllSize(args []reflect.Value) int {
	return searchAllSize(args) + (1+args[1].Len())*args[2].Len()
}
