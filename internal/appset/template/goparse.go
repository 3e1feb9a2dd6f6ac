package template

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	texttemplate "text/template"
	"text/template/parse"
)

// maxTemplateSize bounds the depth to which a template can nest, and with it the parser's stack.
const maxTemplateSize = 256 << 10

// stepsPerCall is what a call of a defined template costs, for each level that it is nested. It keeps the stack small.
const stepsPerCall = 50

// rootName is that of a template itself, beside those that it defines.
const rootName = "base"

var errHugeTemplate = NotEvaluated("one of its templates is larger than %d KiB", maxTemplateSize>>10)

type templateKey struct{ text, missingKey string }

// goTemplate is a parsed template. If one of its pieces is opaque they are rendered apart, so that the others stay known.
type goTemplate struct {
	whole      piece
	pieces     []piece
	missingKey string
}

type piece struct {
	text string
	root *parse.ListNode
	// template is nil if it has a function that is random, reads the clock or is not known.
	template *texttemplate.Template
	// copies is whether it needs parameters of its own, as it may change them.
	copies bool
	usage
}

// parseTrees returns a template and those that it defines, by name.
func parseTrees(text string) (map[string]*parse.Tree, error) {
	if len(text) > maxTemplateSize {
		return nil, errHugeTemplate
	}
	tree := parse.New(rootName)
	tree.Mode = parse.SkipFuncCheck
	trees := map[string]*parse.Tree{}
	_, err := tree.Parse(text, "", "", trees)
	return trees, err
}

func (r *Renderer) parseGo(text, missingKey string) (*goTemplate, error) {
	if len(text) > maxTemplateSize {
		return nil, errHugeTemplate
	}
	if err := r.Steps.Spend(100 + len(text)/2 + 50*strings.Count(text, "{{")); err != nil {
		return nil, err
	}
	trees, err := parseTrees(text)
	if err != nil {
		why := strings.TrimPrefix(err.Error(), "template: "+rootName+":")
		return nil, fmt.Errorf("its template %.80q does not parse: %.200s", r.Show(text), why)
	}
	root := trees[rootName].Root // A definition can take its place.
	nodes := slices.Clone(root.Nodes)
	texts := make([]string, len(nodes))
	for i, node := range nodes {
		texts[i] = node.String()
	}
	usesDefinitions := len(trees) > 1
	for _, tree := range trees {
		steps, calls := countSteps(tree.Root, 1)
		usesDefinitions = usesDefinitions || calls
		if usesDefinitions {
			tree.Root.Nodes = slices.Insert(tree.Root.Nodes, 0, stepNode(steps))
		}
	}

	t := &goTemplate{whole: r.newPiece(text, root, trees, missingKey), missingKey: missingKey}
	// Pieces that share a variable or a definition cannot be rendered apart.
	if usesDefinitions || slices.ContainsFunc(nodes, declaresVariable) {
		t.pieces = []piece{t.whole}
		return t, nil
	}
	for i, node := range nodes {
		alone := &parse.ListNode{NodeType: parse.NodeList, Nodes: []parse.Node{node}}
		t.pieces = append(t.pieces, r.newPiece(texts[i], alone, nil, missingKey))
	}
	return t, nil
}

func declaresVariable(node parse.Node) bool {
	action, isAction := node.(*parse.ActionNode)
	return isAction && len(action.Pipe.Decl) > 0
}

func (r *Renderer) newPiece(text string, root *parse.ListNode, trees map[string]*parse.Tree, missingKey string) piece {
	p := piece{text: text, root: root, usage: usageOf(root, trees)}
	p.copies = p.mutates()
	functions, known := r.functionsNamed(p.functions, missingKey)
	if !known {
		return p
	}
	t := texttemplate.New(rootName).Funcs(functions)
	if missingKey != "" {
		t.Option(missingKey)
	}
	for name, tree := range trees {
		if name != rootName {
			_, _ = t.AddParseTree(name, tree) // It cannot fail.
		}
	}
	p.template, _ = t.AddParseTree(rootName, &parse.Tree{Name: rootName, Root: root})
	return p
}

// countSteps makes each turn of a loop, and each call of a template, count its steps.
// It returns what the list costs besides those, and whether it calls a template.
func countSteps(list *parse.ListNode, depth int) (steps int, calls bool) {
	if list == nil {
		return 0, false
	}
	nodes := make([]parse.Node, 0, len(list.Nodes))
	for _, node := range list.Nodes {
		branch := branchOf(node)
		switch {
		case branch != nil:
			body, inBody := countSteps(branch.List, depth+1)
			other, inOther := countSteps(branch.ElseList, depth+1)
			steps += stepsOf(branch.Pipe) + other
			calls = calls || inBody || inOther
			if branch.NodeType != parse.NodeRange {
				steps += body
				break
			}
			branch.Pipe.Cmds = append(branch.Pipe.Cmds, command(rangeFunction))
			branch.List.Nodes = slices.Insert(branch.List.Nodes, 0, stepNode(body))
		case node.Type() == parse.NodeTemplate:
			nodes = append(nodes, stepNode(stepsPerCall*depth+stepsOf(node)))
			calls = true
		case node.Type() == parse.NodeAction:
			steps += stepsOf(node)
		}
		nodes = append(nodes, node)
	}
	list.Nodes = nodes
	return steps, calls
}

func stepsOf(node parse.Node) int { return 1 + len(node.String())/ParsedBytesPerStep }

func command(function string, args ...parse.Node) *parse.CommandNode {
	args = append([]parse.Node{parse.NewIdentifier(function)}, args...)
	return &parse.CommandNode{NodeType: parse.NodeCommand, Args: args}
}

func stepNode(steps int) parse.Node {
	steps += stepsPerFunction
	number := &parse.NumberNode{NodeType: parse.NodeNumber, IsInt: true, Int64: int64(steps), Text: strconv.Itoa(steps)}
	pipe := &parse.PipeNode{NodeType: parse.NodePipe, Cmds: []*parse.CommandNode{command(stepFunction, number)}}
	return &parse.ActionNode{NodeType: parse.NodeAction, Pipe: pipe}
}
