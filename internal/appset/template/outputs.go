package template

import "encoding/binary"

// Most templates read a label or two, which few clusters differ in. So a Renderer remembers their outputs, within these.
const (
	maxOutputs    = 1000
	maxInputsSize = 256
)

// execution is a piece of a template, with all that it reads.
type execution struct {
	piece  *piece
	inputs string
}

// output is what an execution gave. Its steps are charged each time, so that remembering it changes no outcome.
type output struct {
	text  string
	steps int
}

// executeOnce is execute, unless the output is known.
func (r *Renderer) executeOnce(p *piece, scope Scope) (string, error) {
	inputs, isShort := describeInputs(p.paths, scope.Params)
	if !isShort || p.copies { // What a copy costs depends on all the parameters.
		return r.execute(p, scope)
	}
	key := execution{p, inputs}
	if known, isKnown := r.outputs[key]; isKnown {
		return known.text, r.Steps.Spend(known.steps)
	}
	left := r.Steps.left
	text, err := r.execute(p, scope)
	if err != nil {
		return "", err
	}
	if len(r.outputs) == maxOutputs {
		clear(r.outputs)
	}
	r.outputs[key] = output{text: text, steps: left - r.Steps.left}
	return text, nil
}

// describeInputs tells apart all that paths can lead to. It gives up on anything but a few short strings.
func describeInputs(paths [][]string, params Object) (inputs string, isShort bool) {
	described := make([]byte, 0, maxInputsSize)
	for _, path := range paths {
		described, isShort = appendInput(described, params, path)
		if !isShort {
			return "", false
		}
	}
	return string(described), true
}

// appendInput notes the type of each map on the way too, as functions such as hasKey take only one of them.
func appendInput(described []byte, value any, path []string) (_ []byte, isShort bool) {
	for _, key := range path {
		var found bool
		switch parent := value.(type) {
		case Object:
			described = append(described, 'o')
			value, found = parent[key]
		case map[string]string:
			described = append(described, 's')
			value, found = parent[key]
		default:
			return nil, false
		}
		if !found {
			return append(described, '-'), len(described) < maxInputsSize
		}
	}
	text, isText := value.(string)
	if !isText || len(described)+len(text) >= maxInputsSize {
		return nil, false
	}
	described = append(described, '=')
	described = binary.AppendUvarint(described, uint64(len(text)))
	return append(described, text...), true
}
