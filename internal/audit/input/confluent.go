package input

import (
	"cmp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// confluentReader reads the resources of Confluent for Kubernetes.
type confluentReader struct{ kubernetesReader }

func (r confluentReader) read(root *yaml.Node, kind string) {
	id := clusterID{scalar(root, "metadata", "name"), scalar(root, "metadata", "namespace"), confluentForK8s}
	switch kind {
	case "Kafka":
		r.readKafka(root, id)
	case "KafkaTopic":
		r.readTopic(root, id)
	case "KRaftController":
		r.later(func() { r.readController(root, id) })
	default:
		r.readContainerAcks(root)
	}
}

// serverOverrides reads a list of lines of server.properties.
func (r confluentReader) serverOverrides(root *yaml.Node) (entries []entry, elsewhere string) {
	server := child(root, "spec", "configOverrides", "server")
	if isOpaque(child(root, "spec", "configOverrides")) || scalar(server) != "" || server != nil && server.Kind == yaml.MappingNode {
		elsewhere = "configOverrides is not a list of settings"
	}
	for _, item := range items(server) {
		e := entry{at: r.at(item.Line), node: item}
		if item.Kind != yaml.ScalarNode || generates.MatchString(item.Value) {
			elsewhere = "configOverrides holds a placeholder"
		} else if e.parseProperty(item.Value) {
			entries = append(entries, e)
		}
	}
	return entries, elsewhere
}

func (r confluentReader) readKafka(root *yaml.Node, id clusterID) {
	if id.name == "" {
		r.skip(root.Line, "a Kafka resource whose name is missing or a placeholder", renderInstead)
		return
	}
	entries, elsewhere := r.serverOverrides(root)
	r.addBroker(broker{cluster: id, at: r.at(root.Line), platform: confluentForK8s, elsewhere: elsewhere}, entries)
	r.addBrokerCount(id, "", child(root, "spec", "replicas"))
	if image := child(root, "spec", "image", "application"); image != nil {
		m := append(brokerImage.FindStringSubmatch(scalar(image)), "", "", "")
		r.addImageVersion(id, m[1], m[2], r.at(image.Line))
	}
	if n := child(root, "spec", "dependencies", "zookeeper"); n != nil {
		r.addEvidence(zooKeeper(id, r.at(n.Line)))
	}
	if name := scalar(root, "spec", "dependencies", "kRaftController", "clusterRef", "name"); name != "" {
		r.quorumOf[name] = append(r.quorumOf[name], id)
	}
	r.claimNodes(child(root, "spec", "metricReporter"))
}

// readController counts only what it states, since the operator fills in the rest from the cluster.
func (r confluentReader) readController(root *yaml.Node, own clusterID) {
	entries, _ := r.serverOverrides(root)
	for _, id := range r.quorumOf[own.name] {
		r.addBroker(broker{cluster: id, at: r.at(root.Line), platform: confluentForK8s, layer: brokerDynamic}, entries)
		if n := child(root, "spec", "replicas"); n != nil {
			r.addEvidence(evidence{cluster: id, at: r.at(n.Line), controllers: &nodeCount{n: countOf(n)}})
		}
	}
}

func (r confluentReader) readTopic(root *yaml.Node, id clusterID) {
	spec := child(root, "spec")
	t, ok := r.topicResource(root, cmp.Or(scalar(spec, "name"), id.name), "configs", "partitionCount")
	if !ok {
		return
	}
	t.cluster = clusterID{scalar(spec, "kafkaClusterRef", "name"), cmp.Or(scalar(spec, "kafkaClusterRef", "namespace"), id.namespace), confluentForK8s}
	if strings.Contains(scalar(spec, "kafkaRest", "endpoint"), ".confluent.cloud") {
		t.cluster = clusterID{platform: confluentCloud}
	}
	r.later(func() {
		if t.cluster.name == "" && t.cluster.platform == confluentForK8s {
			t.cluster.name = cmp.Or(scalar(spec, "kafkaRestClassRef", "name"), r.onlyKafkaIn(t.cluster, spec))
		}
		r.addTopic(t)
	})
}

// onlyKafkaIn names the cluster that the operator finds for a topic that names none.
func (r confluentReader) onlyKafkaIn(namespace clusterID, spec *yaml.Node) string {
	var names []string
	for _, b := range r.brokers {
		namespace.name = b.cluster.name
		if namespace.matches(b.cluster) && !slices.Contains(names, b.cluster.name) {
			names = append(names, b.cluster.name)
		}
	}
	if len(names) != 1 || child(spec, "kafkaRest") != nil {
		return "(not named)"
	}
	return names[0]
}
