package template

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template/parse"
)

// A templatePatch that is opaque in part cannot be parsed. Its outline, which has the lines of every branch, still
// shows which fields it may set. An opaque value is taken to stay below the key that it is indented under.

// decisiveFields decide whether workloads are deleted.
var decisiveFields = [][]string{
	{"metadata", "name"}, {"metadata", "finalizers"},
	{"spec", "destination", "name"}, {"spec", "destination", "server"}, {"spec", "destination", "namespace"},
	{"spec", "syncPolicy", "automated", "prune"}, {"spec", "syncPolicy", "automated", "enabled"},
}

// opaquePatch returns a patch that sets each decisive field that the rendered parts may set.
func (r *Renderer) opaquePatch(manifest Object, parts []part) Object {
	o := outline{lines: make([]patchLine, 1)}
	for _, p := range parts {
		if p.opaque == nil {
			o.write(p.text, "")
		} else {
			o.walk(p.opaque.root, p.text, "")
		}
	}
	lines := o.parse()
	whole := r.Placeholder("(set by templatePatch)", joinParts(parts))
	r.Steps.Charge(5 * len(o.lines))

	patch := Object{"spec": Object{"(templatePatch)": whole}}
	for _, field := range decisiveFields {
		base, _ := LookUp(manifest, field)
		if value := r.patchedField(field, lines, whole, base); value != nil {
			for _, key := range slices.Backward(field) {
				value = Object{key: value}
			}
			patch = r.mergePatch(patch, value.(Object))
		}
	}
	return patch
}

// patchedField is nil if no line can set the field.
func (r *Renderer) patchedField(field []string, lines []patchLine, whole string, base any) any {
	var setting []patchLine
	inputs := Canonical(base)
	for _, line := range lines {
		switch shared := min(len(field), len(line.path)); {
		case !slices.Equal(field[:shared], line.path[:shared]):
		case len(line.path) >= len(field):
			setting = append(setting, line)
			inputs = Digest(inputs + line.text + line.condition)
		case line.value != "" || erasesMetadata(line, lines):
			return r.Placeholder("(set by templatePatch)", whole+Canonical(base))
		}
	}
	if len(setting) == 0 {
		return nil
	}
	if len(setting) == 1 && setting[0].condition == "" {
		var value any
		err := DecodeYAML([]byte(setting[0].value), &value)
		_, isText := value.(string)
		if err == nil && (isText || value == true || value == false) {
			return value
		}
	}
	return r.Placeholder("(set by templatePatch)", inputs)
}

// erasesMetadata reports whether a line is "metadata:", and may have nothing under it. That takes the name away.
func erasesMetadata(line patchLine, lines []patchLine) bool {
	return slices.Equal(line.path, []string{"metadata"}) && !slices.ContainsFunc(lines, func(child patchLine) bool {
		isUnder := len(child.path) > 1 && child.path[0] == "metadata"
		return isUnder && (child.condition == "" || child.condition == line.condition)
	})
}

type patchLine struct {
	text string
	// condition stands for the opaque branches that it is in.
	condition string
	// path leads to the line's key, and value follows that. A line without a key is a value of the key above it.
	path  []string
	value string
}

type outline struct {
	lines    []patchLine
	branches int
}

func (o *outline) write(text, condition string) {
	for i, segment := range strings.Split(text, "\n") {
		if i > 0 {
			o.lines = append(o.lines, patchLine{})
		}
		// Only the start of a line matters, and a digest of the rest.
		line := &o.lines[len(o.lines)-1]
		if len(line.text) < maxOutlineWidth {
			line.text += segment
		} else {
			line.condition = Digest(line.condition + segment)
		}
		if strings.TrimSpace(segment) != "" && condition != "" && line.condition != condition {
			if line.condition == "" {
				line.condition = condition
			} else {
				line.condition = Digest(line.condition + condition)
			}
		}
	}
}

const maxOutlineWidth = 500

// walk writes what an opaque piece may print. placeholder is its value.
func (o *outline) walk(list *parse.ListNode, placeholder, condition string) {
	for _, node := range list.Nodes {
		switch node := node.(type) {
		case *parse.TextNode:
			o.write(string(node.Text), condition)
		case *parse.TemplateNode:
			o.write("\n"+placeholder, condition)
		case *parse.ActionNode:
			if prefix, prints := indentationOf(node); prints {
				o.write(prefix+placeholder, condition)
			}
		default:
			branch := branchOf(node)
			if branch == nil {
				continue
			}
			start := o.lines[len(o.lines)-1]
			o.branches++
			o.walk(branch.List, placeholder, placeholder+strconv.Itoa(o.branches))
			if branch.ElseList != nil {
				o.lines = append(o.lines, start)
				o.branches++
				o.walk(branch.ElseList, placeholder, placeholder+strconv.Itoa(o.branches))
			}
		}
	}
}

// indentationOf returns what an action prints before its value. An indentation that is not a number may be none.
func indentationOf(action *parse.ActionNode) (prefix string, prints bool) {
	args := action.Pipe.Cmds[len(action.Pipe.Cmds)-1].Args
	function := args[0].String()
	if function == "nindent" {
		prefix = "\n"
	}
	if len(args) > 1 && (function == "nindent" || function == "indent") {
		width, _ := strconv.Atoi(args[1].String())
		prefix += strings.Repeat(" ", min(max(width, 0), maxOutlineWidth/2))
	}
	return prefix, len(action.Pipe.Decl) == 0 && function != stepFunction
}

var keyAndValue = regexp.MustCompile(`^["']?(\w[\w./-]*)["']?:\s*(.*)$`)

// parse returns the lines that hold something, each with its path.
func (o *outline) parse() []patchLine {
	var lines []patchLine
	var indents []int
	var path []string
	for _, line := range o.lines {
		text := strings.TrimSpace(line.text)
		if text == "" || text == "---" || text[0] == '#' {
			continue
		}
		indent := len(line.text) - len(strings.TrimLeft(line.text, " "))
		if text[0] == '-' { // A list may be indented as little as its key.
			indent++
		}
		for len(indents) > 0 && indents[len(indents)-1] >= indent {
			indents = indents[:len(indents)-1]
			path = path[:len(path)-1]
		}
		line.value = text
		if match := keyAndValue.FindStringSubmatch(text); match != nil {
			indents = append(indents, indent)
			path = append(slices.Clip(path), match[1])
			line.value = match[2]
			if strings.HasPrefix(line.value, "#") {
				line.value = ""
			}
		}
		line.path = path
		lines = append(lines, line)
	}
	return lines
}
