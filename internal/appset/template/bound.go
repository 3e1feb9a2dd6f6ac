package template

import (
	"reflect"
	"slices"
	"strings"
)

// bound returns a function that pays for its arguments and its result, and fails where that would be too large.
// It panics, which the template engine turns into an error.
func (r *Renderer) bound(name string, function any) any {
	inner := reflect.ValueOf(function)
	call := inner.Call
	if inner.Type().IsVariadic() {
		call = inner.CallSlice
	}
	worstCase := worstCases[strings.TrimPrefix(strings.ToLower(name), "must")]
	mutates := slices.Contains(mutators, name)

	return reflect.MakeFunc(inner.Type(), func(args []reflect.Value) []reflect.Value {
		size := 0
		for _, arg := range args {
			size += sizeOf(arg, maxValueSize)
		}
		r.pay(size)
		if worstCase != nil {
			r.pay(worstCase(args))
		}
		results := call(args)
		r.pay(sizeOf(results[0], maxValueSize))
		if r.holders != nil {
			r.watch(results[0], mutates)
		}
		return results
	}).Interface()
}

func (r *Renderer) pay(size int) {
	if size > maxValueSize {
		panic(errTooLarge)
	}
	if err := r.Steps.Spend(stepsPerFunction/2 + size/BytesPerStep); err != nil {
		panic(err)
	}
}

// watch notes a result that holds a map, and pays anew for all such results after a change in place.
func (r *Renderer) watch(result reflect.Value, mutated bool) {
	result = reflect.ValueOf(result.Interface())
	if holdsMap(result) {
		r.holders[result.Pointer()] = result
	}
	if mutated {
		for _, holder := range r.holders {
			r.pay(sizeOf(holder, maxValueSize))
		}
	}
}

func holdsMap(value reflect.Value) bool {
	if value.Kind() != reflect.Map && value.Kind() != reflect.Slice {
		return false
	}
	for _, each := range value.Seq2() {
		each = reflect.ValueOf(each.Interface())
		if each.Kind() == reflect.Map || holdsMap(each) {
			return true
		}
	}
	return false
}
