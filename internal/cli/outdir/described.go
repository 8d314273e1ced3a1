package outdir

import (
	"encoding/json"
	"os"
	"slices"
	"strings"

	"github.com/ackcheck/ackcheck/internal/host"
)

// The endings of the files that a result describes.
const (
	ScenarioExt = ".yaml"
	ControlExt  = ".control.yaml"
	HistoryExt  = ".history.jsonl"
)

// part is a piece of any kind's JSON, as far as it tells which files were saved with it.
type part struct {
	Name, File, Scenario    string
	Counterexample, Control *part
	Cells, Trials           []part
	Scenarios, Tries        []part
}

// described knows a result by what it holds, as an older release kept no ledger
// and a copy may have lost it. With all, it lists the files saved with it too.
func (f *Folder) described(all bool) map[string]bool {
	if len(f.kind.Fixed) == 0 {
		return nil
	}
	data, _ := os.ReadFile(f.path(f.kind.Fixed[0])) // What cannot be read is not known to be ours.
	data = []byte(host.Text(data))
	var fields map[string]json.RawMessage
	if json.Unmarshal(data, &fields) != nil || slices.ContainsFunc(f.kind.Fields, func(name string) bool { return fields[name] == nil }) {
		return nil
	}
	names := map[string]bool{f.kind.Fixed[0]: true}
	if all {
		for _, name := range f.kind.Fixed {
			names[name] = true
		}
		var result part
		_ = json.Unmarshal(data, &result) // A field of another type names no file.
		f.describe(&result, names)
	}
	return names
}

func (f *Folder) describe(p *part, names map[string]bool) {
	scenario := func(name, text string) {
		if text != "" && sumOfFile(f.path(name)) == sumOf([]byte(text)) {
			names[name] = true
		}
	}
	if p.Name != "" {
		names[p.Name+HistoryExt] = true
		scenario(p.Name+ScenarioExt, p.Scenario)
	}
	if x := p.Counterexample; x != nil {
		names[strings.TrimSuffix(x.File, ScenarioExt)+HistoryExt] = true
		scenario(x.File, x.Scenario)
	}
	if p.Control != nil {
		scenario(p.Name+ControlExt, p.Control.Scenario)
		f.describe(p.Control, names)
	}
	for _, child := range slices.Concat(p.Cells, p.Trials, p.Scenarios, p.Tries) {
		f.describe(&child, names)
	}
}
