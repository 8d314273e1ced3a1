package input

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Whether a cluster can hold its replicas: how many brokers it has, and whether their disks last.

// brokerCount is a stated number of brokers: of one pool if that is named, or else of the cluster.
type brokerCount struct {
	pool string
	// n is negative for a placeholder.
	n int
}

func countOf(n *yaml.Node) int {
	count, err := strconv.Atoi(scalar(n))
	if err != nil {
		return -1
	}
	return count
}

func (r *reader) addBrokerCount(cluster clusterID, pool string, replicas *yaml.Node) {
	if replicas != nil {
		r.addEvidence(evidence{cluster: cluster, at: r.at(replicas.Line), brokers: &brokerCount{pool, countOf(replicas)}})
	}
}

// fewestBrokers adds up the pools. Where inputs differ, the smallest count holds. With none, at is empty.
func fewestBrokers(all []evidence) (fewest int, at Place) {
	take := func(n int, from Place) {
		if n >= 0 && (at == Place{} || n < fewest) {
			fewest, at = n, from
		}
	}
	counts := slices.DeleteFunc(slices.Clone(all), func(e evidence) bool { return e.brokers == nil })
	sum, sumAt, open := 0, Place{}, false
	for _, same := range groupBy(counts, func(e evidence) string { return e.brokers.pool }) {
		// As unsigned, a placeholder is the largest, so it cannot hide a count.
		e := slices.MinFunc(same, func(a, b evidence) int { return cmp.Compare(uint(a.brokers.n), uint(b.brokers.n)) })
		if e.brokers.pool == "" {
			take(e.brokers.n, e.at)
		} else {
			sum, sumAt, open = sum+e.brokers.n, cmp.Or(sumAt, e.at), open || e.brokers.n < 0
		}
	}
	if sumAt != (Place{}) && !open {
		take(sum, sumAt)
	}
	return fewest, at
}

func (r *reader) addEphemeral(cluster clusterID, line int) {
	r.addEvidence(evidence{cluster: cluster, at: r.at(line), ephemeral: true,
		note: "storage is ephemeral: replacing a container is a dead disk, and replacing them all at once loses every record"})
}

// readStorage reads Strimzi's.
func (r *reader) readStorage(storage *yaml.Node, cluster clusterID) {
	for _, volume := range append([]*yaml.Node{storage}, items(child(storage, "volumes"))...) {
		if n := child(volume, "type"); n != nil && n.Value == "ephemeral" {
			r.addEphemeral(cluster, n.Line)
			return
		}
	}
}

// logDirs returns where a container's broker may keep its log.
func logDirs(image string, env []entry) []string {
	var dirs []string
	for _, e := range env {
		if slices.Contains([]string{"KAFKA_LOG_DIRS", "KAFKA_LOG_DIR", "KAFKA_CFG_LOG_DIRS", "KAFKA_CFG_LOG_DIR"}, e.key) {
			dirs = append(dirs, strings.Split(strings.Trim(e.value, ` "'`), ",")...)
		}
	}
	switch {
	case len(dirs) > 0:
		return dirs
	case strings.Contains(image, "bitnami"):
		return []string{"/bitnami/kafka/data"}
	case strings.Contains(image, "confluentinc"):
		return []string{"/var/lib/kafka/data"}
	default:
		return []string{"/var/lib/kafka/data", "/tmp/kafka-logs", "/tmp/kraft-combined-logs", "/kafka/kafka-logs"}
	}
}

// checkMount takes a volume that does not last. A placeholder may stand for any folder.
func (r *reader) checkMount(target string, line int, dirs []string) {
	if slices.ContainsFunc(dirs, func(dir string) bool {
		dir = strings.TrimSpace(dir)
		return dir == "" || strings.Contains(dir+target, "$") || strings.HasPrefix(path.Clean(dir)+"/", path.Clean(target)+"/")
	}) {
		r.addEphemeral(clusterID{}, line)
	}
}

// readTmpfs reads each of compose's ways to keep a service's folder in memory.
func (r *reader) readTmpfs(service, volumes *yaml.Node, env []entry) {
	dirs := logDirs(scalar(service, "image"), env)
	for _, e := range flatten(nil, "", child(service, "tmpfs")) {
		target, _, _ := strings.Cut(e.value, ":")
		r.checkMount(target, e.line, dirs)
	}
	for _, mount := range items(child(service, "volumes")) {
		source, target := scalar(mount, "source"), scalar(mount, "target")
		if fields := strings.Split(mount.Value, ":"); len(fields) > 1 {
			source, target = fields[0], fields[1]
		}
		if scalar(mount, "type") == "tmpfs" || scalar(volumes, source, "driver_opts", "type") == "tmpfs" {
			r.checkMount(target, mount.Line, dirs)
		}
	}
}

// readStatefulSet reads the size and storage of one that runs a broker's image.
func (r *reader) readStatefulSet(root *yaml.Node) {
	pod := child(root, "spec", "template", "spec")
	for _, container := range items(child(pod, "containers")) {
		image := scalar(container, "image")
		if !brokerImage.MatchString(image) {
			continue
		}
		r.addBrokerCount(clusterID{}, scalar(root, "metadata", "name"), cmp.Or(child(root, "spec", "replicas"), &yaml.Node{Kind: yaml.ScalarNode, Value: "1", Line: root.Line}))
		var env []entry
		for _, variable := range items(child(container, "env")) {
			env = append(env, entry{key: scalar(variable, "name"), value: scalar(variable, "value")})
		}
		for _, mount := range items(child(container, "volumeMounts")) {
			if slices.ContainsFunc(items(child(pod, "volumes")), func(v *yaml.Node) bool {
				return scalar(v, "name") == scalar(mount, "name") && child(v, "emptyDir") != nil
			}) {
				r.checkMount(scalar(mount, "mountPath"), mount.Line, logDirs(image, env))
			}
		}
	}
}
