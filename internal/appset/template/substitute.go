package template

import (
	"strings"
	"text/template/parse"
)

// substitute renders a piece that has only text and fields that are strings, such as dns-{{.name}}.
// Most are like that, and the template engine takes ten times as long.
func substitute(p *piece, params Object) (text string, isPlain bool) {
	texts := make([]string, 0, 8)
	size := 0
	for _, node := range p.root.Nodes {
		text, isPlain := plainText(node, params)
		size += len(text)
		if !isPlain || size > maxValueSize {
			return "", false
		}
		texts = append(texts, text)
	}
	return strings.Join(texts, ""), true
}

func plainText(node parse.Node, params Object) (text string, isPlain bool) {
	if literal, isText := node.(*parse.TextNode); isText {
		return string(literal.Text), true
	}
	field, isField := soleArgument(node).(*parse.FieldNode)
	if !isField {
		return "", false
	}
	value, found := LookUp(params, field.Ident)
	text, isText := value.(string)
	return text, found && isText
}

// soleArgument returns what an action prints, if that is one operand, and otherwise nil.
func soleArgument(node parse.Node) parse.Node {
	action, isAction := node.(*parse.ActionNode)
	if !isAction || len(action.Pipe.Decl) > 0 || len(action.Pipe.Cmds) != 1 || len(action.Pipe.Cmds[0].Args) != 1 {
		return nil
	}
	return action.Pipe.Cmds[0].Args[0]
}
