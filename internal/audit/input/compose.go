package input

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/ackcheck/ackcheck/internal/yamltree"
)

var (
	brokerImage = regexp.MustCompile(`(?:^|/)(apache/kafka(?:-native)?|bitnami(?:legacy)?/kafka|wurstmeister/kafka|` +
		`confluentinc/(?:cp-kafka|cp-server|cp-enterprise-kafka|confluent-local))(?::(?:2\.1[123]-)?([^@]*))?(?:@|$)`)
	override = regexp.MustCompile(`--override[\s=]+["']?([\w.]+)=(\S*)`)
)

func isCompose(root *yaml.Node) bool {
	return slices.ContainsFunc(yamltree.Pairs(child(root, "services")), func(p yamltree.Pair) bool {
		return child(p.Value, "image") != nil || child(p.Value, "environment") != nil || child(p.Value, "build") != nil
	})
}

func (r *reader) readCompose(root *yaml.Node) {
	brokers, first, counted := 0, 0, true
	for _, p := range yamltree.Pairs(child(root, "services")) {
		env := environment(child(p.Value, "environment"))
		r.addEnvironmentAcks(env)
		before := len(r.brokers)
		r.readService(p.Value, p.Key.Line, env)
		if len(r.brokers) == before || r.brokers[before].controllerOnly {
			continue
		}
		r.readTmpfs(p.Value, child(root, "volumes"), env)
		copies := 1
		if n := cmp.Or(child(p.Value, "deploy", "replicas"), child(p.Value, "scale")); n != nil {
			copies = countOf(n)
		}
		brokers, first, counted = brokers+copies, cmp.Or(first, p.Key.Line), counted && copies >= 0
	}
	if first > 0 && counted {
		r.addEvidence(evidence{at: r.at(first), brokers: &brokerCount{n: brokers}})
	}
}

// environment reads either of compose's forms: a mapping, or a list of NAME=value.
func environment(n *yaml.Node) []entry {
	var env []entry
	for _, p := range yamltree.Pairs(n) {
		env = append(env, entryOf(p.Key.Value, p.Value))
	}
	for _, item := range items(n) {
		name, value, _ := strings.Cut(item.Value, "=")
		env = append(env, entry{key: strings.TrimSpace(name), value: value, line: item.Line})
	}
	for i := range env {
		if strings.TrimSpace(env[i].value) == "" && env[i].doubt == "" {
			env[i].doubt = "taken from the shell"
		}
	}
	return env
}

// addEnvironmentAcks takes each variable for a producer of its own: one service does not override another.
func (r *reader) addEnvironmentAcks(env []entry) {
	for _, e := range env {
		if key := relax(e.key); isAcks(key) {
			r.addLoneProducer(key, r.entryValue(Acks, e, FromProducer))
		}
	}
}

func (r *reader) readService(service *yaml.Node, line int, env []entry) {
	image := brokerImage.FindStringSubmatch(scalar(service, "image"))
	var entries []entry
	var ignored []evidence
	configured := false
	for _, e := range env {
		name, isKafka := strings.CutPrefix(e.key, "KAFKA_")
		name, isCfg := strings.CutPrefix(name, "CFG_")
		if !isKafka {
			continue
		}
		e.key = strings.ReplaceAll(strings.ToLower(name), "_", ".")
		_, decisive := brokerSetting(e.key)
		configured = configured || decisive || isBrokerIdentity(e)
		if bitnami := image != nil && strings.HasPrefix(image[1], "bitnami"); decisive && image != nil && bitnami != isCfg {
			ignored = append(ignored, evidence{at: r.at(e.line),
				note: "this variable has no effect: Bitnami's image reads KAFKA_CFG_*, and the others read KAFKA_*"})
			continue
		}
		entries = append(entries, e)
	}
	command := flatten(flatten(nil, "", child(service, "entrypoint")), "", child(service, "command"))
	elsewhere := configuredElsewhere(service)
	if !configured && (image == nil || len(command) > 0 && elsewhere == "") { // Kafka's image also serves to run its tools.
		return
	}
	r.evidence = append(r.evidence, ignored...)
	r.addBroker(broker{at: r.at(line), elsewhere: elsewhere}, append(entries, overrides(command)...))
	r.addCreatedTopics(entries)
	if image == nil {
		return
	}
	if v, err := ParseVersion(image[2]); err == nil {
		if strings.HasPrefix(image[1], "confluentinc") {
			v = confluentToKafka(v)
		}
		r.addEvidence(evidence{at: r.at(child(service, "image").Line), version: v})
	}
}

func isBrokerIdentity(e entry) bool {
	switch e.key {
	case "process.roles", "node.id", "broker.id", "listeners", "advertised.listeners", "advertised.host.name", "create.topics":
		return e.value != "ignored" // Confluent's image demands an id even to run a tool.
	}
	return false
}

func configuredElsewhere(service *yaml.Node) string {
	for _, key := range []string{"env_file", "extends"} {
		if child(service, key) != nil {
			return "the service has " + key
		}
	}
	for _, e := range flatten(flatten(nil, "", child(service, "volumes")), "", child(service, "configs")) {
		if containsAny(e.value, "server.properties", "kafka.properties", "/mnt/shared/config") {
			return "the service mounts a properties file"
		}
	}
	return ""
}

// overrides finds the "--override name=value" arguments of kafka-server-start.
func overrides(command []entry) []entry {
	var found []entry
	for i, e := range command {
		if e.value == "--override" && i+1 < len(command) {
			e.value += " " + command[i+1].value
		}
		for _, m := range override.FindAllStringSubmatch(e.value, -1) {
			found = append(found, entry{key: m[1], value: m[2], line: e.line})
		}
	}
	return found
}

// addCreatedTopics reads KAFKA_CREATE_TOPICS: "name:partitions:replicas,…".
func (r *reader) addCreatedTopics(entries []entry) {
	for _, e := range entries {
		if e.key != "create.topics" {
			continue
		}
		for spec := range strings.SplitSeq(strings.Trim(e.value, ` "'`), ",") {
			fields := strings.Split(strings.TrimSpace(spec), ":")
			if len(fields) < 3 || len(fields) > 4 || !legalTopic.MatchString(fields[0]) {
				r.skip(e.line, "a KAFKA_CREATE_TOPICS that is not name:partitions:replicas", describeInstead)
				continue
			}
			t := topicEntry{name: fields[0], at: r.at(e.line), form: declared}
			t.values[RF] = r.value(RF, fields[2], FromTopic, e.line)
			r.addTopic(t)
		}
	}
}
