package audit

import (
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/ackcheck/ackcheck/internal/host"
	"github.com/ackcheck/ackcheck/internal/host/yamltree"
)

const maxWaiverBytes = 4 << 20

// Waiver accepts a topic that does not pass. An empty Cluster stands for any.
type Waiver struct{ Topic, Cluster, Reason string }

// ParseWaiver reads "TOPIC=REASON".
func ParseWaiver(text string) (Waiver, error) {
	topic, reason, _ := strings.Cut(text, "=")
	w := Waiver{Topic: strings.TrimSpace(topic), Reason: strings.TrimSpace(reason)}
	if w.Topic == "" || w.Reason == "" {
		return w, fmt.Errorf("a waiver names a topic and a reason, as in 'metrics=rebuilt every minute', not %q", text)
	}
	return w, nil
}

// LoadWaivers reads a file of waivers.
func LoadWaivers(path string) ([]Waiver, error) {
	data, err := host.ReadFile(path, maxWaiverBytes)
	if err != nil {
		return nil, err
	}
	waivers, fault := parseWaivers(host.DropPrompt(host.Text(data)))
	if fault != nil {
		return nil, fmt.Errorf("%s:%d: %s", path, fault.Line, fault.Cause)
	}
	return waivers, nil
}

func parseWaivers(text string) ([]Waiver, *yamltree.Error) {
	roots, fault := yamltree.Parse(text)
	if fault != nil {
		return nil, fault
	}
	var top []yamltree.Field
	if len(roots) == 1 {
		top, fault = yamltree.Fields(roots[0], strings.ToLower, "version", "waivers")
	}
	version, list := yamltree.Find(top, "version"), yamltree.Find(top, "waivers")
	switch {
	case version != nil && version.Value != "1":
		return nil, &yamltree.Error{Line: version.Line, Cause: "this ackcheck reads only version 1 of a waiver file"}
	case fault != nil:
		return nil, fault
	case version == nil || list == nil || list.Kind != yaml.SequenceNode && !yamltree.IsNull(list):
		return nil, &yamltree.Error{Line: 1, Cause: `a waiver file is one document with "version: 1" and a list of "waivers"`}
	}
	var waivers []Waiver
	for _, item := range list.Content {
		fields, fault := yamltree.Fields(item, strings.ToLower, "topic", "reason", "cluster")
		if fault != nil {
			return nil, fault
		}
		cluster := yamltree.Find(fields, "cluster")
		w := Waiver{textOf(yamltree.Find(fields, "topic")), textOf(cluster), textOf(yamltree.Find(fields, "reason"))}
		if w.Topic == "" || w.Reason == "" || cluster != nil && w.Cluster == "" {
			return nil, &yamltree.Error{Line: item.Line, Cause: "a waiver needs one topic and a reason, and may name one cluster"}
		}
		waivers = append(waivers, w)
	}
	return waivers, nil
}

func textOf(n *yaml.Node) string {
	if yamltree.IsNull(n) {
		return ""
	}
	return strings.Join(strings.Fields(n.Value), " ")
}

// waive also remarks on each waiver that waives nothing, so that it does not linger.
func (r *Report) waive(waivers []Waiver) {
	byName := map[string][]*Topic{}
	for i := range r.Topics {
		byName[r.Topics[i].Name] = append(byName[r.Topics[i].Name], &r.Topics[i])
	}
	for _, w := range waivers {
		used := false
		for _, t := range byName[w.Topic] {
			if t.Verdict != Pass && (w.Cluster == "" || w.Cluster == t.Cluster) {
				t.Verdict, t.Waiver, used = Waived, w.Reason, true
			}
		}
		if !used {
			r.Notes = append(r.Notes, fmt.Sprintf("the waiver for %s is not needed: no topic of that name falls short", w.Topic))
		}
	}
}
