package input

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/ackcheck/ackcheck/internal/host/yamltree"
)

var (
	kustomizationFile = regexp.MustCompile(`^(kustomization\.ya?ml|Kustomization)$`)
	// The last is Flux's.
	rewritingKeys = strings.Fields("patches patchesStrategicMerge patchesJson6902 replacements vars replicas transformers " +
		"generators components configMapGenerator helmCharts helmChartInflationGenerator postBuild")
	remoteResource = regexp.MustCompile(`://|^git@|^github\.com/`)
)

// inKustomization goes by the file's name, as a kustomization needs no kind.
func inKustomization(r *reader) bool {
	return r.offset == 0 && kustomizationFile.MatchString(filepath.Base(r.file))
}

// readKustomization lets one pass that only lists and labels local files.
func readKustomization(r *reader, root *yaml.Node) {
	const advice = "audit what it builds instead, as in: kustomize build . | ackcheck audit -"
	for _, p := range slices.Concat(yamltree.Pairs(root), yamltree.Pairs(child(root, "spec"))) {
		switch key := p.Key.Value; {
		case slices.Contains(rewritingKeys, key) && len(p.Value.Content) > 0:
			r.skip(p.Key.Line, "a kustomization that patches or generates resources", advice)
		case (key == "resources" || key == "bases") &&
			slices.ContainsFunc(items(p.Value), func(n *yaml.Node) bool { return remoteResource.MatchString(n.Value) }):
			r.skip(p.Key.Line, "a kustomization with remote resources", advice)
		}
	}
}
