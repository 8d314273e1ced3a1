package mutants

import (
	"go/ast"
	"go/printer"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

// finder lists the mutants of one function. It finds a site before any that the site encloses.
type finder struct {
	*source
	function string
	returns  bool
	found    []Mutant
}

func (s *source) mutants() []Mutant {
	var all []Mutant
	for _, file := range s.files {
		for _, declaration := range file.Decls {
			fn, ok := declaration.(*ast.FuncDecl)
			if !ok || s.skipsFunction(fn) {
				continue
			}
			f := finder{source: s, function: functionName(fn), returns: fn.Type.Results != nil}
			ast.PreorderStack(fn.Body, nil, f.visit)
			all = append(all, f.found...)
		}
	}
	identify(all)
	return all
}

func functionName(fn *ast.FuncDecl) string {
	if fn.Recv == nil {
		return fn.Name.Name
	}
	return strings.TrimPrefix(types.ExprString(fn.Recv.List[0].Type), "*") + "." + fn.Name.Name
}

func (f *finder) visit(node ast.Node, stack []ast.Node) bool {
	switch n := node.(type) {
	case ast.Stmt:
		if f.skipsStatement(n) {
			return false
		}
		f.dropStatement(n, stack)
	case ast.Expr:
		if f.info.Types[n].Value != nil { // A constant may have to stay one.
			return false
		}
		if !f.skipsCondition(n) {
			f.negate(n, stack)
			f.dropOperand(n, stack)
		}
		f.shiftBound(n)
		f.swapMinMax(n)
	}
	return true
}

func (f *finder) negate(e ast.Expr, stack []ast.Node) {
	isCondition := false
	switch parent := stack[len(stack)-1].(type) {
	case *ast.IfStmt, *ast.ForStmt:
		isCondition = true
	case *ast.CaseClause:
		owner, ok := stack[len(stack)-3].(*ast.SwitchStmt)
		isCondition = ok && owner.Tag == nil && slices.Contains(parent.List, e)
	}
	if isCondition {
		f.add("negate", e, nil, site{before: "(toggle.On(#) != (", after: "))"})
	}
}

func (f *finder) dropOperand(e ast.Expr, stack []ast.Node) {
	parent, ok := stack[len(stack)-1].(*ast.BinaryExpr)
	if !ok {
		return
	}
	if chain, ok := e.(*ast.BinaryExpr); ok && chain.Op == parent.Op {
		return
	}
	switch parent.Op {
	case token.LAND:
		f.add("drop conjunct", e, wholeChain(parent, stack), site{before: "(toggle.On(#) || (", after: "))"})
	case token.LOR:
		f.add("drop disjunct", e, wholeChain(parent, stack), site{before: "(!toggle.On(#) && (", after: "))"})
	}
}

func wholeChain(link *ast.BinaryExpr, stack []ast.Node) ast.Expr {
	for _, node := range slices.Backward(stack) {
		outer, ok := node.(*ast.BinaryExpr)
		if !ok || outer.Op != link.Op {
			break
		}
		link = outer
	}
	return link
}

func (f *finder) dropStatement(statement ast.Stmt, stack []ast.Node) {
	if len(stack) == 0 {
		return
	}
	var guard ast.Expr
	mayFallOut := false
	switch parent := stack[len(stack)-1].(type) {
	case *ast.CaseClause:
		if len(parent.List) > 0 {
			guard = parent.List[0]
		}
	case *ast.BlockStmt:
		if len(stack) > 1 {
			if owner, ok := stack[len(stack)-2].(*ast.IfStmt); ok && owner.Body == parent {
				guard, mayFallOut = owner.Cond, owner.Else == nil
			}
		}
	default:
		return
	}
	drop := site{before: "if !toggle.On(#) { ", after: " }"}
	switch s := statement.(type) {
	case *ast.ExprStmt, *ast.IncDecStmt:
		f.add("drop", s, nil, drop)
	case *ast.AssignStmt:
		if s.Tok != token.DEFINE {
			f.add("drop", s, nil, drop)
		}
	case *ast.BranchStmt:
		if s.Tok == token.BREAK || s.Tok == token.CONTINUE {
			f.add("drop", s, guard, drop)
		}
	case *ast.ReturnStmt:
		// Any other return may be one that the compiler needs.
		if mayFallOut || !f.hasResults(stack) {
			f.add("drop", s, guard, drop)
		}
	}
}

// hasResults reports whether the innermost function around the stack's top returns anything.
func (f *finder) hasResults(stack []ast.Node) bool {
	for _, node := range slices.Backward(stack) {
		if literal, ok := node.(*ast.FuncLit); ok {
			return literal.Type.Results != nil
		}
	}
	return f.returns
}

var bounds = map[token.Token]struct{ operator, helper string }{
	token.LSS: {"< to <=", "Less"},
	token.LEQ: {"<= to <", "AtMost"},
	token.GTR: {"> to >=", "Greater"},
	token.GEQ: {">= to >", "AtLeast"},
	token.ADD: {"drop +1", "PlusOne"},
	token.SUB: {"drop -1", "MinusOne"},
}

func (f *finder) shiftBound(e ast.Expr) {
	binary, ok := e.(*ast.BinaryExpr)
	if !ok {
		return
	}
	bound, ok := bounds[binary.Op]
	switch {
	case !ok:
	case binary.Op == token.ADD && !isOne(binary.X) && !isOne(binary.Y):
	case binary.Op == token.SUB && !isOne(binary.Y):
	default:
		comma := replacement{at: f.offset(binary.OpPos), length: len(binary.Op.String()), with: ","}
		f.add(bound.operator, e, nil, site{before: "toggle." + bound.helper + "(#, ", inside: comma, after: ")"})
	}
}

func isOne(e ast.Expr) bool {
	literal, ok := e.(*ast.BasicLit)
	return ok && literal.Value == "1"
}

var swaps = map[types.Object]struct{ operator, helper string }{
	types.Universe.Lookup("min"): {"min to max", "Min"},
	types.Universe.Lookup("max"): {"max to min", "Max"},
}

func (f *finder) swapMinMax(e ast.Expr) {
	call, ok := e.(*ast.CallExpr)
	if !ok || len(call.Args) != 2 {
		return
	}
	name, _ := call.Fun.(*ast.Ident)
	if swap, ok := swaps[f.info.Uses[name]]; ok {
		opening := replacement{at: f.offset(call.Pos()), length: int(call.Lparen-call.Pos()) + 1}
		f.add(swap.operator, e, nil, site{before: "toggle." + swap.helper + "(#, ", inside: opening})
	}
}

func (f *finder) add(operator string, node ast.Node, within ast.Expr, s site) {
	position := f.fset.Position(node.Pos())
	s.from, s.to, s.order = position.Offset, f.offset(node.End()), len(f.found)
	m := Mutant{
		File:     position.Filename,
		Line:     position.Line,
		Function: f.function,
		Operator: operator,
		Text:     text(node),
		site:     s,
	}
	if within != nil {
		m.Within = text(within)
	}
	f.found = append(f.found, m)
}

func (f *finder) offset(p token.Pos) int { return f.fset.Position(p).Offset }

// text prints a node on one line, whatever its layout and comments.
func text(node ast.Node) string {
	var b strings.Builder
	_ = printer.Fprint(&b, token.NewFileSet(), node) // A Builder never fails.
	return strings.Join(strings.Fields(b.String()), " ")
}
