package template

import (
	"fmt"
	"slices"
	"strings"
	"text/template/parse"
)

// usage is what a Go template reads and calls. It errs towards too much.
type usage struct {
	// paths lead from the parameters to what is read, with all below it. An empty one is everything.
	paths     [][]string
	functions []string
	// changesParams is whether it passes a parameter to a function that changes it in place.
	changesParams bool
}

// usageOf returns that of a template's root, and of the templates that it defines.
func usageOf(root *parse.ListNode, trees map[string]*parse.Tree) usage {
	var u usage
	u.walk(root, true)
	for name, tree := range Sorted(trees) {
		if name != rootName {
			u.walk(tree.Root, false)
		}
	}
	return u
}

// walk adds a node's usage. atRoot is whether the dot is the parameters.
// Any other dot came from a path that is noted already.
func (u *usage) walk(node parse.Node, atRoot bool) {
	if path, isPath := pathAt(node, atRoot); isPath {
		u.paths = append(u.paths, path)
		return
	}
	switch node := node.(type) {
	case *parse.ListNode:
		for i := 0; node != nil && i < len(node.Nodes); i++ {
			u.walk(node.Nodes[i], atRoot)
		}
	case *parse.PipeNode:
		for i := 0; node != nil && i < len(node.Cmds); i++ {
			u.walkCommand(node.Cmds[i].Args, atRoot, i > 0)
		}
	case *parse.ActionNode:
		u.walk(node.Pipe, atRoot)
	case *parse.TemplateNode:
		u.walk(node.Pipe, atRoot)
	case *parse.ChainNode:
		u.walk(node.Node, atRoot)
	case *parse.IdentifierNode:
		u.functions = append(u.functions, node.Ident)
	default:
		if branch := branchOf(node); branch != nil {
			u.walk(branch.Pipe, atRoot)
			u.walk(branch.List, atRoot && branch.NodeType == parse.NodeIf)
			u.walk(branch.ElseList, atRoot)
		}
	}
}

// walkCommand knows that `index .metadata.labels "env"`, and its like, read one label only.
func (u *usage) walkCommand(args []parse.Node, atRoot, piped bool) {
	from := -1
	var keys []parse.Node
	if function, isFunction := args[0].(*parse.IdentifierNode); isFunction && len(args) > 1 {
		switch name := function.Ident; {
		case name == "index" || name == "hasKey" || name == "get":
			from = 1
			keys = args[2:]
		case name == "dig" && len(args) > 3 && !piped:
			from = len(args) - 1
			keys = args[1 : len(args)-2]
		case slices.Contains(mutators, name):
			_, isPath := pathAt(args[1], atRoot)
			u.changesParams = u.changesParams || isPath
		}
	}
	for i, arg := range args {
		path, isPath := pathAt(arg, atRoot)
		if i != from || !isPath {
			u.walk(arg, atRoot)
			continue
		}
		for ; len(keys) > 0 && keys[0].Type() == parse.NodeString; keys = keys[1:] {
			path = append(slices.Clip(path), keys[0].(*parse.StringNode).Text)
		}
		u.paths = append(u.paths, path)
	}
}

func pathAt(node parse.Node, atRoot bool) ([]string, bool) {
	switch node := node.(type) {
	case *parse.DotNode:
		return nil, atRoot
	case *parse.FieldNode:
		return node.Ident, atRoot
	case *parse.VariableNode:
		return node.Ident[1:], node.Ident[0] == "$"
	default:
		return nil, false
	}
}

func branchOf(node parse.Node) *parse.BranchNode {
	switch node := node.(type) {
	case *parse.IfNode:
		return &node.BranchNode
	case *parse.RangeNode:
		return &node.BranchNode
	case *parse.WithNode:
		return &node.BranchNode
	default:
		return nil
	}
}

func (u *usage) mutates() bool {
	return slices.ContainsFunc(u.functions, func(name string) bool {
		return name == "tpl" || slices.Contains(mutators, name)
	})
}

// inputs returns what each path leads to, or the opaque value on its way.
func (r *Renderer) inputs(u usage, scope Scope) string {
	inputs := scope.Overrides
	for _, path := range u.paths {
		value, found := LookUp(scope.Params, path)
		text := Canonical(value)
		inputs = Digest(fmt.Sprint(inputs, found, text))
		if err := r.Steps.Spend(5 + len(text)/BytesPerStep); err != nil {
			break
		}
	}
	return inputs
}

func (r *Renderer) readsOpaque(u usage, scope Scope) bool {
	if !scope.Open && len(r.expressions) == 0 && !r.expectsHidden {
		return false
	}
	return slices.ContainsFunc(u.paths, func(path []string) bool {
		value, found := LookUp(scope.Params, path)
		if (!found || IsMap(value)) && scope.MayLack(strings.Join(path, ".")) { // An opaque generator may add to a map.
			return true
		}
		text, isText := value.(string)
		if !isText && value != nil {
			text = Canonical(value)
		}
		r.Steps.Charge(len(text) / BytesPerStep)
		return r.Steps.Err() != nil || IsOpaque(text)
	})
}
