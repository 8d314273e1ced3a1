package input

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// producer is one statement of acks.
type producer struct {
	// app groups the files that override each other, as Spring's do in one folder.
	app string
	// key is the setting's name, spelt one way.
	key string
	// profiles is the Spring profile expression under which it holds, or "".
	profiles string
	// topic is the only topic that the producer writes, or "".
	topic string
	acks  Value
}

const quarkusChannel = "mp.messaging.outgoing."

var (
	quarkusProfile = regexp.MustCompile(`^%([\w,-]+)\.(.*)`)
	acksKey        = regexp.MustCompile(`^(.*\.)?(request\.?required\.?|required\.?)?acks$`)
	// Of one Spring producer, the strongest first.
	springAcksKeys = []string{"spring.kafka.producer.properties.acks", "spring.kafka.producer.acks", "spring.kafka.properties.acks"}
	springFile     = regexp.MustCompile(`^application(?:-(.+))?\.(?:ya?ml|properties)$`)
	profileName    = regexp.MustCompile(`[^\s!&|(),]+`)
	relaxed        = strings.NewReplacer("-", "", "_", ".", "[", ".", "]", "")
)

// relax spells a key as Spring's relaxed binding reads it, be it from a file or the environment.
func relax(key string) string {
	return strings.ReplaceAll(relaxed.Replace(strings.ToLower(key)), "..", ".")
}

// isAcks takes a relaxed key. A broker's offsets.commit.required.acks is about an internal topic.
func isAcks(key string) bool {
	m := acksKey.FindStringSubmatch(key)
	return m != nil && !containsAny(key, "offsets.commit", "consumer.") &&
		(m[1] == "" || m[2] != "" || strings.HasSuffix(m[1], "required.") || m[1] == "topic." || containsAny(m[1], "kafka", "producer", quarkusChannel))
}

// addProducers reads the acks of one document of a client's configuration.
func (r *reader) addProducers(entries []entry) {
	base := producer{app: r.at(0).String()}
	if m := springFile.FindStringSubmatch(filepath.Base(r.file)); m != nil && r.offset == 0 {
		base.app, base.profiles = filepath.Dir(r.file), m[1]
	}
	var profiles, topics []string
	for _, e := range entries {
		switch relax(e.key) {
		case "spring.config.activate.onprofile", "spring.profiles":
			profiles = append(profiles, e.value)
		case "topic", "kafka.topic":
			topics = append(topics, strings.Trim(e.value, ` "'`))
		}
	}
	if len(profiles) > 0 {
		base.profiles = strings.Join(profiles, ",")
	}
	r.profiles = append(r.profiles, profileName.FindAllString(base.profiles, -1)...)
	for _, e := range entries {
		p := base
		if m := quarkusProfile.FindStringSubmatch(e.key); m != nil {
			p.profiles, e.key = m[1], m[2]
			r.profiles = append(r.profiles, profileName.FindAllString(p.profiles, -1)...)
		}
		if p.key = relax(e.key); !isAcks(p.key) {
			continue
		}
		framework := strings.HasPrefix(p.key, "spring.") || strings.HasPrefix(p.key, quarkusChannel)
		if !framework && p.profiles == "" && filepath.Ext(r.file) != ".properties" && !springFile.MatchString(filepath.Base(r.file)) {
			p.app = r.loneApp() // In a list or in sections, a key that comes again is another producer's.
		}
		if len(topics) == 1 && legalTopic.MatchString(topics[0]) && !framework {
			p.topic = topics[0]
		}
		if p.acks = r.entryValue(Acks, e, FromProducer); p.profiles != "" && p.acks.Known() {
			p.acks.Why = "profile " + p.profiles
		}
		r.producers, r.found = append(r.producers, p), true
	}
}

// loneApp names an application for a producer that neither overrides another nor is overridden.
func (r *reader) loneApp() string { return fmt.Sprint("#", len(r.producers)) }

func (r *reader) addLoneProducer(key string, acks Value) {
	r.producers, r.found = append(r.producers, producer{app: r.loneApp(), key: key, acks: acks}), true
}

var legalTopic = regexp.MustCompile(`^[\w.-]{1,249}$`)

// producersUnder returns the statements that hold under the given Spring
// profiles or, if none is given, under any one profile.
func (inv *Inventory) producersUnder(active []string) ([]producer, error) {
	for _, name := range active {
		if name != "default" && !slices.Contains(inv.profiles, name) {
			return nil, fmt.Errorf("no input has the Spring profile %q; for the settings outside every profile, give \"default\"", name)
		}
	}
	var apps []string
	byApp := map[string][]producer{}
	for _, p := range inv.producers {
		if byApp[p.app] == nil {
			apps = append(apps, p.app)
		}
		byApp[p.app] = append(byApp[p.app], p)
	}
	var holding []producer
	for _, app := range apps {
		if len(active) > 0 {
			holding = append(holding, inForce(byApp[app], active)...)
			continue
		}
		holding = append(holding, inForce(byApp[app], []string{"default"})...)
		for _, p := range byApp[app] {
			if p.profiles != "" {
				holding = append(holding, p)
			}
		}
	}
	return holding, nil
}

// inForce applies one application's overrides. A profile overrides the base, and
// a later line an earlier one. Statements that Spring orders by other means, such
// as those of two files, all stay, so the weakest of them is judged.
func inForce(statements []producer, active []string) []producer {
	type slot struct{ file, key, profiles string }
	last := map[slot]int{}
	inProfile := map[string]bool{}
	for i, p := range statements {
		last[slot{p.acks.At.File, p.key, p.profiles}] = i
		if holds, sure := profilesHold(p.profiles, active); holds && sure && p.profiles != "" {
			inProfile[p.key] = true
		}
	}
	var kept []producer
	strongest := len(springAcksKeys)
	for i, p := range statements {
		holds, sure := profilesHold(p.profiles, active)
		if !holds || last[slot{p.acks.At.File, p.key, p.profiles}] != i || p.profiles == "" && inProfile[p.key] {
			continue
		}
		kept = append(kept, p)
		if rank := slices.Index(springAcksKeys, p.key); rank >= 0 && sure {
			strongest = min(strongest, rank)
		}
	}
	return slices.DeleteFunc(kept, func(p producer) bool { return slices.Index(springAcksKeys, p.key) > strongest })
}

// profilesHold evaluates an expression such as "prod & !eu". One with brackets
// or a placeholder may hold, and overrides nothing.
func profilesHold(expression string, active []string) (holds, sure bool) {
	if expression == "" || strings.ContainsAny(expression, "(${") {
		return true, expression == ""
	}
	for _, alternative := range strings.FieldsFunc(expression, func(r rune) bool { return r == ',' || r == '|' }) {
		holds = true
		for term := range strings.SplitSeq(alternative, "&") {
			name, negated := strings.CutPrefix(strings.TrimSpace(term), "!")
			holds = holds && slices.Contains(active, strings.TrimSpace(name)) != negated
		}
		if holds {
			break
		}
	}
	return holds, true
}
