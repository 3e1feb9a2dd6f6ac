package generate

import (
	"errors"
	"fmt"

	"fleetcluster.dev/fleetcluster/internal/appset/template"
)

func (e *Evaluator) listRows(g *generator) ([]row, error) {
	if err := e.steps.Spend(len(g.source) / template.ParsedBytesPerStep); err != nil {
		return nil, err
	}
	var rows []row
	for _, element := range g.list.Elements {
		params, err := e.paramsOfElement(element)
		if err != nil {
			return nil, err
		}
		rows = append(rows, row{params: params})
	}
	text := g.list.ElementsYAML
	if template.IsOpaque(text) {
		return append(rows, row{params: object{}, open: true, premise: template.Digest(text)}), nil
	}
	if text == "" {
		return rows, nil
	}
	var elements []object
	if err := template.DecodeYAML([]byte(text), &elements); err != nil {
		return nil, template.YAMLError(err, "its elementsYaml is not a list of objects")
	}
	for _, element := range elements {
		rows = append(rows, row{params: element})
	}
	return rows, nil
}

// paramsOfElement returns those of a list's element. Without goTemplate, all must be strings.
func (e *Evaluator) paramsOfElement(element object) (object, error) {
	if e.goTemplate() {
		return template.WithFloats(element), nil
	}
	params := object{}
	for key, value := range element {
		switch values, isObject := value.(object); {
		case key != "values":
			params[key] = value
		case !isObject:
			return nil, errors.New("the values of a list's element are not an object")
		default:
			for name, value := range values {
				params["values."+name] = value
			}
		}
	}
	for key, value := range template.Sorted(params) {
		if _, isText := value.(string); !isText {
			return nil, fmt.Errorf("%s in a list's element is not a string; quote it, or set goTemplate", key)
		}
	}
	return params, nil
}
