package input

import (
	"cmp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/ackcheck/ackcheck/internal/yamltree"
)

var otherStrimziKinds = strings.Fields("KafkaUser KafkaConnect KafkaConnectS2I KafkaConnector KafkaBridge KafkaRebalance KafkaMirrorMaker KafkaMirrorMaker2")

// readResource reads one Kubernetes object.
func (r *reader) readResource(root *yaml.Node) {
	strimzi := strings.HasPrefix(scalar(root, "apiVersion"), "kafka.strimzi.io/")
	owner := clusterID{scalar(root, "metadata", "labels", "strimzi.io/cluster"), scalar(root, "metadata", "namespace")}
	switch kind := scalar(root, "kind"); {
	case strings.HasSuffix(kind, "List"):
		for _, item := range items(child(root, "items")) {
			r.readResource(item)
		}
	case strimzi && kind == "Kafka":
		r.readKafka(root)
	case strimzi && kind == "KafkaTopic":
		r.readKafkaTopic(root, owner)
	case strimzi && kind == "KafkaNodePool":
		if slices.ContainsFunc(items(child(root, "spec", "roles")), func(n *yaml.Node) bool { return n.Value == "broker" }) {
			r.readStorage(child(root, "spec", "storage"), owner)
			r.addBrokerCount(owner, scalar(root, "metadata", "name"), child(root, "spec", "replicas"))
		}
	case strings.HasPrefix(scalar(root, "apiVersion"), "kustomize."):
		r.readKustomization(root)
	case kind == "ConfigMap":
		r.readConfigMap(root)
	case kind == "KafkaTopic" || kind == "Topic" && strings.Contains(scalar(root, "apiVersion"), "kafka"):
		r.skip(root.Line, "a topic resource that is not Strimzi's", describeInstead)
	case strimzi && !slices.Contains(otherStrimziKinds, kind):
		r.skip(root.Line, "a Strimzi resource of an unknown kind", "check its spelling")
	case kind != "Secret" && kind != "CustomResourceDefinition":
		entries := flatten(nil, "", root)
		r.skipIfDecisive(entries, "Kafka settings in a Kubernetes resource that is not Strimzi's", describeInstead)
		r.readContainerAcks(root)
		if strimzi {
			r.addEnvironmentAcks(entries)
		} else if kind == "StatefulSet" {
			r.readStatefulSet(root)
		}
	}
}

func (r *reader) readKafka(root *yaml.Node) {
	id := clusterID{scalar(root, "metadata", "name"), scalar(root, "metadata", "namespace")}
	if id.name == "" {
		r.skip(root.Line, "a Kafka resource whose name is missing or a placeholder", renderInstead)
		return
	}
	kafka := child(root, "spec", "kafka")
	b := broker{cluster: id, at: r.at(root.Line)}
	config := child(kafka, "config")
	if isOpaque(config) {
		b.elsewhere = "the whole config is a placeholder"
	}
	r.addBroker(b, flatten(nil, "", config))
	for _, key := range []string{"version", "metadataVersion"} {
		if n := child(kafka, key); n != nil {
			r.addVersion(id, n.Value, n.Line)
		}
	}
	if n := child(root, "spec", "zookeeper"); n != nil {
		r.addEvidence(zooKeeper(id, r.at(n.Line)))
	}
	r.readStorage(child(kafka, "storage"), id)
	if scalar(root, "metadata", "annotations", "strimzi.io/node-pools") != "enabled" {
		r.addBrokerCount(id, "", child(kafka, "replicas"))
	}
}

// isOpaque reports whether something stands where a mapping of settings should.
func isOpaque(config *yaml.Node) bool {
	return !yamltree.IsNull(config) && (config.Kind != yaml.MappingNode || isTemplate(config))
}

func (r *reader) readKafkaTopic(root *yaml.Node, owner clusterID) {
	t := topicEntry{cluster: owner, at: r.at(root.Line), form: declared,
		name: cmp.Or(scalar(root, "spec", "topicName"), scalar(root, "metadata", "name"))}
	config := child(root, "spec", "config")
	if t.name == "" || isOpaque(config) || isOpaque(child(root, "spec")) {
		r.skip(root.Line, "a KafkaTopic whose name or config is missing or a placeholder", renderInstead)
		return
	}
	if n := child(root, "spec", "replicas"); n != nil {
		t.values[RF] = r.entryValue(RF, entryOf("", n), FromTopic)
	}
	for _, e := range flatten(nil, "", config) {
		r.setFrom(&t.values, e, topicSetting, FromTopic)
	}
	r.addTopic(t)
}

// readConfigMap reads each embedded file as the file that it will be mounted as.
func (r *reader) readConfigMap(root *yaml.Node) {
	var plain []entry
	for _, p := range yamltree.Pairs(child(root, "data")) {
		if p.Value.Style&yaml.LiteralStyle == 0 || r.offset > 0 {
			plain = append(plain, entryOf(p.Key.Value, p.Value))
			continue
		}
		embedded := reader{Inventory: r.Inventory, file: r.file, offset: p.Value.Line}
		embedded.read(p.Value.Value)
		r.found, r.err = r.found || embedded.found, cmp.Or(r.err, embedded.err)
	}
	r.addEnvironmentAcks(plain)
	r.skipIfDecisive(plain, "Kafka settings in a ConfigMap, outside a block of text", describeInstead)
}

// readContainerAcks finds acks in the environment of any container under n.
func (r *reader) readContainerAcks(n *yaml.Node) {
	for _, variable := range items(child(n, "env")) {
		e := entry{key: scalar(variable, "name"), line: variable.Line, doubt: "taken from another resource"}
		if value := child(variable, "value"); value != nil {
			e = entryOf(e.key, value)
		}
		r.addEnvironmentAcks([]entry{e})
	}
	for _, below := range n.Content {
		r.readContainerAcks(below)
	}
}
