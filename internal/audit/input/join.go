package input

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ackcheck/ackcheck/internal/kafka"
)

// The names of the topics that stand in when the inputs name none.
const (
	BrokerDefaults = "(broker defaults)"
	AnyTopic       = "(any topic this producer writes)"
)

// Options is what the user adds to the inputs.
type Options struct {
	// Missing supplies the values that the inputs leave unknown or to a default. It overrides none that is stated.
	Missing map[Setting]int64
	// Version and ELR, where given, override the inputs.
	Version kafka.Version
	ELR     *bool
	// Platform and Zones hold where the inputs do not tell them.
	Platform *Platform
	Zones    int
	// Profiles are the active Spring profiles. With none, the weakest one counts.
	Profiles []string
}

// Topic is a topic with every setting traced to its source.
type Topic struct {
	Name string
	// Cluster is the name that the inputs give its cluster, or "".
	Cluster string
	// At is where the topic, or what stands in for it, first appears.
	At     Place
	Values Values
	Shape  Shape
	// InOneZone is the most replicas that a partition has in one zone, or 0 if they are spread evenly.
	// It holds only if Unplaced is empty, which otherwise says why their zones are not known.
	InOneZone int
	Unplaced  string
	// ReplicasAt is where an input lists the brokers of its partitions, if one does.
	ReplicasAt Place
	// Undeclared says that only a producer names it, so that the brokers create it.
	Undeclared bool
	// Obstacles lists what keeps a changed value from taking effect.
	Obstacles []string
	Notes     []string
}

// Joined is what the inputs come to.
type Joined struct {
	// Topics are sorted by name.
	Topics []Topic
	// Notes are remarks on the whole.
	Notes []string
	// Offsets says where __consumer_offsets is weaker than the topics that it serves.
	Offsets []Remark
}

// Remark is a finding that changes no verdict.
type Remark struct {
	At   Place
	Text string
}

// Holds reports whether the inputs allow for as many brokers as the replicas need.
func (s *Shape) Holds(replicas int) bool { return s.BrokersAt == Place{} || replicas <= s.Brokers }

var internalTopics = []string{offsetsTopic, "__transaction_state", "__share_group_state", "__cluster_metadata", "__remote_log_metadata"}

// joiner holds what Join works out once for all topics.
type joiner struct {
	*Inventory
	options *Options
	// acks holds the weakest producer of each topic, and under "" that of all topics.
	acks     map[string]Value
	clusters map[clusterKey]*cluster
	// listings are the files of kafka-topics output, whose evidence is about their own topics only.
	listings map[string]bool
	// served holds the strongest topics of each cluster.
	served []*cluster
}

type clusterKey struct {
	id      clusterID
	listing string
}

// Join resolves each topic's settings: its own override, then the brokers'
// default, then the platform's.
func (inv *Inventory) Join(options Options) (*Joined, error) {
	producers, err := inv.producersUnder(options.Profiles)
	if err != nil {
		return nil, err
	}
	j := joiner{Inventory: inv, options: &options, acks: map[string]Value{}, clusters: map[clusterKey]*cluster{}, listings: map[string]bool{}}
	notes := slices.Clone(inv.Notes)
	var entries []topicEntry
	var internal []string
	named := map[string]bool{}
	for _, t := range inv.topics {
		if t.form == described || t.form == partitionsOnly {
			j.listings[t.at.File] = true
		}
		named[t.name] = true
		if !slices.Contains(internalTopics, t.name) {
			entries = append(entries, t)
		} else if !slices.Contains(internal, t.name) {
			internal = append(internal, t.name)
		}
	}
	if len(internal) > 0 {
		notes = append(notes, "Kafka's internal topics are not judged: "+strings.Join(internal, ", "))
	}
	for _, p := range producers {
		j.acks[p.topic] = Acks.weaker(j.acks[p.topic], p.acks)
		if p.topic != "" && !named[p.topic] {
			named[p.topic] = true
			entries = append(entries, topicEntry{name: p.topic, at: p.acks.At, form: written})
		}
	}
	topics := make([]Topic, 0, len(entries))
	for _, t := range mergeEntries(entries) {
		topics = append(topics, j.resolve(t, j.clusterOf(t)))
	}
	topics = append(topics, j.standIns(entries)...)
	if v := j.acks[""]; len(topics) == 0 && v.isSet() {
		t := topicEntry{name: AnyTopic, at: v.At, form: written}
		topics = append(topics, j.resolve(t, j.clusterOf(t)))
	}
	for i := range topics {
		if s := &topics[i].Shape; s.ELR && s.Version.Before(kafka.Since(kafka.ELR)) {
			return nil, fmt.Errorf("--elr: Kafka %s (%s) has no ELR, which came in %s", s.Version, s.VersionFrom, kafka.Since(kafka.ELR))
		}
	}
	return &Joined{Topics: distinct(topics), Notes: append(notes, unusedFlags(topics, &options)...), Offsets: j.offsetsRemarks()}, nil
}

// mergeEntries puts together what kafka-topics and kafka-configs say about one
// topic. A name that one form gives twice is of two clusters, such as staging and
// production, and then only the entries of one file belong together.
func mergeEntries(entries []topicEntry) []topicEntry {
	type identity struct {
		cluster clusterID
		name    string
	}
	var merged []topicEntry
	for _, same := range groupBy(entries, func(t topicEntry) identity { return identity{t.cluster, t.name} }) {
		groups := [][]topicEntry{same}
		if repeatsAForm(same) {
			groups = groupBy(same, func(t topicEntry) string { return t.at.File })
		}
		for _, group := range groups {
			if repeatsAForm(group) {
				merged = append(merged, group...)
			} else {
				merged = append(merged, mergeGroup(group))
			}
		}
	}
	return merged
}

// groupBy keeps the order of the groups' first members, and the order within each.
func groupBy[T any, K comparable](all []T, key func(T) K) [][]T {
	var groups [][]T
	index := map[K]int{}
	for _, item := range all {
		i, seen := index[key(item)]
		if !seen {
			i, index[key(item)], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], item)
	}
	return groups
}

func repeatsAForm(group []topicEntry) bool {
	var seen [written + 1]bool
	for _, t := range group {
		// A declaration and a live listing may disagree by what each leaves out, so both are judged.
		form := max(t.form, described)
		if seen[form] {
			return true
		}
		seen[form] = true
	}
	return false
}

func mergeGroup(group []topicEntry) topicEntry {
	merged := slices.MinFunc(group, func(a, b topicEntry) int { return cmp.Compare(a.form, b.form) })
	if merged.form == declared && !merged.values[RF].isSet() && len(group) > 1 {
		merged.unsure[RF] = "other partitions may have the brokers' default"
	}
	merged.replicas = nil
	for _, t := range group {
		merged.replicas, merged.replicasAt = append(merged.replicas, t.replicas...), cmp.Or(merged.replicasAt, t.replicasAt)
		merged.configsListed = merged.configsListed || t.form == dynamicConfigs || t.form == allConfigs
		for s := range settingCount {
			merged.values[s] = s.weaker(merged.values[s], t.values[s])
		}
	}
	return merged
}

func (j *joiner) clusterOf(t topicEntry) *cluster {
	key := clusterKey{id: t.cluster}
	if j.listings[t.at.File] {
		key.listing = t.at.File
	}
	if j.clusters[key] == nil {
		var brokers []broker
		for _, b := range j.brokers {
			if b.cluster.matches(key.id) {
				brokers = append(brokers, b)
			}
		}
		j.clusters[key] = j.newCluster(key.id, brokers, j.evidenceOf(key.id, func(file string) bool {
			return key.listing == "" || file == key.listing || !j.listings[file]
		}))
	}
	return j.clusters[key]
}

func (j *joiner) evidenceOf(id clusterID, from func(file string) bool) []evidence {
	var all []evidence
	for _, e := range j.evidence {
		if e.cluster.matches(id) && (e.node != nil || from(e.at.File)) { // It takes all the brokers to tell the zones.
			all = append(all, e)
		}
	}
	return all
}

// standIns returns, for the brokers that have no topic, the topic that they would create.
func (j *joiner) standIns(entries []topicEntry) []Topic {
	var used []clusterID
	entries = slices.DeleteFunc(slices.Clone(entries), func(t topicEntry) bool { return t.aside })
	for _, group := range groupBy(entries, func(t topicEntry) clusterID { return t.cluster }) {
		used = append(used, group[0].cluster)
	}
	var topics []Topic
	for _, brokers := range groupBy(j.brokers, func(b broker) clusterID { return b.cluster }) {
		id := brokers[0].cluster
		if slices.ContainsFunc(used, id.matches) {
			continue
		}
		// Each file is judged apart, with the dynamic settings and the controllers that go with all.
		var whole, shared []broker
		ownFile := map[string]bool{}
		for _, b := range brokers {
			if b.isWhole() {
				whole, ownFile[b.at.File] = append(whole, b), true
			} else {
				shared = append(shared, b)
			}
		}
		files := groupBy(whole, func(b broker) string { return b.at.File })
		if len(files) == 0 {
			files = [][]broker{shared[:1]}
		}
		for _, inFile := range files {
			at := inFile[0].at
			belongs := func(file string) bool { return file == at.File || !ownFile[file] }
			for _, b := range shared {
				if belongs(b.at.File) {
					inFile = append(slices.Clip(inFile), b)
				}
			}
			c := j.newCluster(id, inFile, j.evidenceOf(id, belongs))
			topics = append(topics, j.resolve(topicEntry{name: BrokerDefaults, cluster: id, at: at, form: declared}, c))
		}
	}
	return topics
}
