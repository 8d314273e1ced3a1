package terraform

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/ackcheck/ackcheck/internal/host/yamltree"
)

// Files gives the files that may be read.
type Files interface {
	// In lists the paths of a folder's files in order.
	In(dir string) []string
	Text(path string) (text string, ok bool)
}

// Resource is one instance of a resource, or the call of a module that is not local.
type Resource struct {
	// Type is "data" for a data source, and "module" for a call, whose source is among its values.
	Type, Address string
	At            Place
	// Run names the root module and the file of variables that it was evaluated with.
	Run string
	// Called says that it is in a module that another calls.
	Called bool
	Values *Value
}

// Result is what some folders come to.
type Result struct {
	Resources []Resource
	Errors    []*Error
	// Used lists the files, other than .tf, that went into the wanted resources.
	Used []string
	// Variables names those of the root modules whose values went into them.
	Variables map[string]bool
	// Absent lists the wanted resources, and the calls of modules, of which the variables make no instance.
	Absent []Resource
}

type configuration struct {
	Result
	files   Files
	wanted  func(resourceType string) bool
	modules map[string]*module
}

func (c *configuration) isModule(dir string) bool {
	return c.modules[dir] != nil || slices.ContainsFunc(c.files.In(dir), func(path string) bool { return filepath.Ext(path) == ".tf" })
}

// Evaluate takes each of the folders that no other calls for a root module. It evaluates that with the
// variables that Terraform loads by itself, and again with each of the other files of variables that may be meant for it.
func Evaluate(dirs, variableFiles []string, files Files, wanted func(resourceType string) bool) Result {
	c := &configuration{Result: Result{Variables: map[string]bool{}}, files: files, wanted: wanted, modules: map[string]*module{}}
	reached := map[string]bool{}
	for _, dir := range dirs {
		c.markCalled(c.load(dir), reached)
	}
	roots := slices.DeleteFunc(slices.Clone(dirs), func(dir string) bool { return reached[dir] })
	covered := map[string]bool{}
	for _, dir := range roots {
		c.markCalled(c.load(dir), covered)
	}
	for _, dir := range dirs { // Modules that only call each other have no root.
		if reached[dir] && !covered[dir] {
			roots = append(roots, dir)
			c.markCalled(c.load(dir), covered)
		}
	}
	variants := map[string]variables{}
	for _, path := range variableFiles {
		if !isAutomatic(path) || !slices.Contains(roots, filepath.Dir(path)) {
			variants[path] = c.variablesOf(path)
		}
	}
	for _, dir := range roots {
		c.evaluateRoot(c.load(dir), roots, variants)
	}
	return c.Result
}

func (c *configuration) markCalled(m *module, called map[string]bool) {
	for _, b := range m.blocks {
		if dir := m.folderOf(b); dir != "" && !called[dir] && c.isModule(dir) {
			called[dir] = true
			c.markCalled(c.load(dir), called)
		}
	}
}

// variables are the values of a .tfvars file.
type variables map[string]*Value

func isAutomatic(path string) bool {
	name := strings.TrimSuffix(filepath.Base(path), ".json")
	return name == "terraform.tfvars" || strings.HasSuffix(name, ".auto.tfvars")
}

func (c *configuration) variablesOf(path string) variables {
	if filepath.Ext(path) == ".json" {
		text, _ := c.files.Text(path) // One that cannot be read is empty, and so is refused below.
		roots, err := yamltree.Parse(text)
		if err != nil || len(roots) != 1 {
			c.Errors = append(c.Errors, &Error{Place{File: path}, "not valid JSON"})
			return nil
		}
		return FromYAML(roots[0], nil, path).fields
	}
	body := c.parse(path)
	if body == nil {
		return nil
	}
	empty := &module{dir: filepath.Dir(path)}
	r := &run{configuration: c, root: empty}
	values := (&scope{instance: r.instantiate(empty, "", 0, nil)}).body(body)
	if r.err != nil {
		c.Errors = append(c.Errors, r.err)
	}
	return values
}

// isFor reports whether a file of variables may be meant for the root: the nearest above it, or any if none is above it.
func (m *module) isFor(path string, values variables, roots []string) bool {
	for dir := filepath.Dir(path); ; dir = filepath.Dir(dir) {
		if slices.Contains(roots, dir) {
			if dir != m.dir {
				return false
			}
			break
		}
		if dir == filepath.Dir(dir) {
			break
		}
	}
	return slices.ContainsFunc(slices.Collect(maps.Keys(values)), func(name string) bool { return m.variables[name] != nil })
}

func (c *configuration) evaluateRoot(m *module, roots []string, variants map[string]variables) {
	automatic := slices.DeleteFunc(slices.Clone(c.files.In(m.dir)), func(path string) bool { return !isAutomatic(path) })
	// Terraform loads terraform.tfvars first, and the others in the order of their names.
	rank := func(path string) int { return strings.Count(filepath.Base(path), ".auto.") }
	slices.SortStableFunc(automatic, func(a, b string) int { return rank(a) - rank(b) })
	base := variables{}
	for _, path := range automatic {
		maps.Copy(base, c.variablesOf(path))
	}
	found, standsAlone := len(c.Resources), true
	for _, path := range slices.Sorted(maps.Keys(variants)) {
		if !m.isFor(path, variants[path], roots) {
			continue
		}
		values := maps.Clone(base)
		maps.Copy(values, variants[path])
		c.evaluate(m, path, values)
		automatic = append(automatic, path)
		for name := range variants[path] {
			if b := m.variables[name]; b != nil && base[name] == nil && b.Body.Attributes["default"] == nil {
				standsAlone = false // Terraform would ask for this one.
			}
		}
	}
	if standsAlone {
		c.evaluate(m, m.dir, base)
	}
	if len(c.Resources) > found {
		c.Used = append(c.Used, automatic...)
	}
}

func (c *configuration) evaluate(m *module, name string, values variables) {
	r := &run{configuration: c, root: m, name: name, recording: true}
	root := r.instantiate(m, "", 0, func(name string) *Value { return values[name] })
	before := len(c.Resources)
	root.collect(true)
	r.recording = false
	root.collect(false)
	if r.err != nil {
		c.Resources, c.Errors = c.Resources[:before], append(c.Errors, r.err)
	}
}

// collect evaluates either the wanted resources or all the others.
func (in *instance) collect(wanted bool) {
	s := &scope{instance: in}
	for _, b := range in.module.blocks {
		if !s.spend(1, placeOf(b.Range())) {
			return
		}
		kind := typeOf(b)
		if b.Type == "module" {
			if dir := in.module.folderOf(b); dir != "" && in.isModule(dir) {
				if wanted && len(s.children(b)) == 0 && slices.ContainsFunc(in.load(dir).blocks, func(b *hclsyntax.Block) bool { return in.wanted(typeOf(b)) }) {
					s.absent(b)
				}
				for _, child := range s.children(b) {
					child.collect(wanted)
				}
				continue
			}
		}
		if in.wanted(kind) == wanted {
			s.collectCopies(b, kind)
		}
	}
}

func (s *scope) collectCopies(b *hclsyntax.Block, kind string) {
	copies, _ := s.copies(b)
	if len(copies) == 0 && s.wanted(kind) {
		s.absent(b)
	}
	for _, c := range copies {
		values := c.resource(b, false)
		if !s.spend(values.weight, values.At) { // Its reader goes through it all.
			return
		}
		s.Resources = append(s.Resources, Resource{kind, c.addressOf(b), placeOf(b.Range()), s.run.name, s.level > 0, values})
	}
}

func (s *scope) absent(b *hclsyntax.Block) {
	s.Absent = append(s.Absent, Resource{Address: s.address + addressOf(b), At: placeOf(b.Range()), Run: s.run.name})
}
