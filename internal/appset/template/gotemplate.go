package template

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// ErrMissingKey is why a Go template fails that reads a parameter which is not there.
var ErrMissingKey = errors.New("a parameter is missing")

// part is the output of one piece of a template. opaque is that piece, if the output is a placeholder.
type part struct {
	text   string
	opaque *piece
}

// renderGo takes missingKey in place of the set's own option, unless it is empty.
func (r *Renderer) renderGo(text string, scope Scope, missingKey string) (string, error) {
	parts, err := r.renderParts(text, scope, missingKey)
	return joinParts(parts), err
}

func joinParts(parts []part) string {
	if len(parts) == 1 {
		return parts[0].text
	}
	var joined strings.Builder
	for _, p := range parts {
		joined.WriteString(p.text)
	}
	return joined.String()
}

func (r *Renderer) renderParts(text string, scope Scope, missingKey string) ([]part, error) {
	t, err := r.parsed(text, missingKey)
	if err != nil {
		return nil, err
	}
	if r.canExecute(&t.whole, scope) {
		rendered, err := r.evaluate(&t.whole, scope)
		return []part{{text: rendered}}, err
	}
	parts := make([]part, len(t.pieces))
	for i := range parts {
		parts[i], err = r.renderPiece(&t.pieces[i], scope, t.missingKey)
		if err != nil {
			return nil, err
		}
	}
	return parts, nil
}

func (r *Renderer) canExecute(p *piece, scope Scope) bool {
	return p.template != nil && !r.readsOpaque(p.usage, scope)
}

func (r *Renderer) renderPiece(p *piece, scope Scope, missingKey string) (part, error) {
	var inputs string
	switch {
	case r.canExecute(p, scope):
		rendered, err := r.evaluate(p, scope)
		return part{text: rendered}, err
	case p.changesParams:
		return part{}, r.errChangesParams(p)
	case p.template == nil: // It is never known to be the same twice.
		inputs = strconv.Itoa(len(r.expressions))
	default:
		inputs = missingKey + r.inputs(p.usage, scope)
	}
	placeholder := r.Placeholder(p.text, inputs)
	return part{text: placeholder, opaque: p}, r.Steps.Err()
}

var options = []string{"missingkey=default", "missingkey=invalid", "missingkey=zero", "missingkey=error"}

// parsed parses each template once.
func (r *Renderer) parsed(text, missingKey string) (*goTemplate, error) {
	for _, option := range slices.Backward(r.GoTemplateOptions) {
		if !slices.Contains(options, option) {
			return nil, fmt.Errorf("%.80q is not one of Go's template options", option)
		}
		missingKey = cmp.Or(missingKey, option)
	}
	if err := r.Steps.Spend(5 + len(r.GoTemplateOptions) + len(text)/BytesPerStep); err != nil {
		return nil, err
	}
	key := templateKey{text, missingKey}
	if r.templates[key] == nil {
		parsed, err := r.parseGo(text, missingKey)
		if err != nil {
			return nil, err
		}
		r.templates[key] = parsed
	}
	return r.templates[key], nil
}

// evaluate returns the output of a piece that reads nothing opaque.
func (r *Renderer) evaluate(p *piece, scope Scope) (string, error) {
	if text, isPlain := substitute(p, scope.Params); isPlain {
		return text, r.Steps.Spend(len(text) / BytesPerStep)
	}
	return r.executeOnce(p, scope)
}

func (r *Renderer) execute(p *piece, scope Scope) (string, error) {
	params := scope.Params
	if p.copies {
		r.Steps.Charge(Size(params) / BytesPerStep)
		params = Clone(params)
		r.holders = map[uintptr]reflect.Value{}
	}
	var rendered boundedBuilder
	r.Steps.floor = max(0, r.Steps.left-maxRenderingSteps)
	err := p.template.Execute(&rendered, params)
	r.Steps.floor = 0
	r.holders = nil

	if err != nil {
		return "", r.explain(p, err)
	}
	if p.copies && len(params)+len(scope.Params) > 0 && !reflect.DeepEqual(params, scope.Params) {
		return "", r.errChangesParams(p)
	}
	return rendered.String(), r.Steps.Spend(rendered.Len() / BytesPerStep)
}

// explain words an error of the template engine for people.
func (r *Renderer) explain(p *piece, err error) error {
	text := r.Show(p.text)
	if limit, isLimit := errors.AsType[notEvaluatedError](err); isLimit {
		return NotEvaluated("its template %.80q is not evaluated, as %w", text, limit)
	}
	_, why, _ := strings.Cut(err.Error(), ">: ")
	why = cmp.Or(why, err.Error())
	if strings.Contains(why, "map has no entry for key") || strings.Contains(why, "can't evaluate field") {
		return fmt.Errorf("its template %.80q fails, as %w: %.200s", text, ErrMissingKey, why)
	}
	return fmt.Errorf("its template %.80q fails: %.200s", text, why)
}

// errChangesParams is because Argo CD would let other templates see the change, in an order of its own.
func (r *Renderer) errChangesParams(p *piece) error {
	return NotEvaluated("its template %.80q is not evaluated, as it changes its parameters; use deepCopy", r.Show(p.text))
}
