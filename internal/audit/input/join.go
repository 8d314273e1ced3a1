package input

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ackcheck/ackcheck/history"
)

// The names of the topics that stand in when the inputs name none.
const (
	BrokerDefaults = "(broker defaults)"
	AnyTopic       = "(any topic this producer writes)"
)

// Options is what the user adds to the inputs.
type Options struct {
	// Missing supplies the values that the inputs leave unknown. It overrides none.
	Missing map[Setting]int64
	// Version and ELR, where given, override the inputs.
	Version Version
	ELR     *bool
	// Profiles are the active Spring profiles. With none, the weakest one counts.
	Profiles []string
}

// Topic is a topic with every setting traced to its source.
type Topic struct {
	Name string
	// Cluster is the name of its Strimzi cluster, or "".
	Cluster string
	// At is where the topic, or what stands in for it, first appears.
	At       Place
	Values   Values
	Platform Platform
	Notes    []string
}

// TooFewBrokers reports whether the inputs state fewer brokers than the topic has replicas.
func (t *Topic) TooFewBrokers() bool {
	return t.Platform.BrokersAt != Place{} && t.Values[RF].Known() && t.Values[RF].N > int64(t.Platform.Brokers)
}

var internalTopics = []string{"__consumer_offsets", "__transaction_state", "__share_group_state", "__cluster_metadata", "__remote_log_metadata"}

// joiner holds what Join works out once for all topics.
type joiner struct {
	*Inventory
	options *Options
	// acks holds the weakest producer of each topic, and under "" that of all topics.
	acks     map[string]Value
	clusters map[clusterKey]*cluster
	// listings are the files of kafka-topics output, whose evidence is about their own topics only.
	listings map[string]bool
}

type clusterKey struct {
	id      clusterID
	listing string
}

// Join resolves each topic's settings: its own override, then the brokers'
// default, then Kafka's. It returns the topics by name, and remarks on the whole.
func (inv *Inventory) Join(options Options) (topics []Topic, notes []string, err error) {
	producers, err := inv.producersUnder(options.Profiles)
	if err != nil {
		return nil, nil, err
	}
	j := joiner{Inventory: inv, options: &options, acks: map[string]Value{}, clusters: map[clusterKey]*cluster{}, listings: map[string]bool{}}
	notes = slices.Clone(inv.Notes)
	var entries []topicEntry
	var internal []string
	named := map[string]bool{}
	for _, t := range inv.topics {
		if t.form == described || t.form == partitionsOnly {
			j.listings[t.at.File] = true
		}
		if named[t.name] = true; !slices.Contains(internalTopics, t.name) {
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
	for _, t := range mergeEntries(entries) {
		topics = append(topics, j.resolve(t, j.clusterOf(t)))
	}
	topics = append(topics, j.standIns(entries)...)
	if v := j.acks[""]; len(topics) == 0 && v.isSet() {
		t := topicEntry{name: AnyTopic, at: v.At, form: written}
		topics = append(topics, j.resolve(t, j.clusterOf(t)))
	}
	for i := range topics {
		if p := topics[i].Platform; p.ELR && !p.Version.HasELR() {
			return nil, nil, fmt.Errorf("--elr: Kafka %s (%s) has no ELR, which came in %s", p.Version, p.VersionFrom, elrSince)
		}
	}
	return distinct(topics), append(notes, unusedFlags(topics, options.Missing)...), nil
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
	for _, t := range group {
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
		j.clusters[key] = newCluster(brokers, j.evidenceOf(key.id, func(file string) bool {
			return key.listing == "" || file == key.listing || !j.listings[file]
		}), j.options)
	}
	return j.clusters[key]
}

func (j *joiner) evidenceOf(id clusterID, from func(file string) bool) []evidence {
	var all []evidence
	for _, e := range j.evidence {
		if e.cluster.matches(id) && from(e.at.File) {
			all = append(all, e)
		}
	}
	return all
}

// standIns returns, for the brokers that have no topic, the topic that they would create.
func (j *joiner) standIns(entries []topicEntry) []Topic {
	var used []clusterID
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
			c := newCluster(inFile, j.evidenceOf(id, belongs), j.options)
			topics = append(topics, j.resolve(topicEntry{name: BrokerDefaults, cluster: id, at: at, form: declared}, c))
		}
	}
	return topics
}

func (j *joiner) resolve(entry topicEntry, c *cluster) Topic {
	t := Topic{Name: entry.name, Cluster: entry.cluster.name, At: entry.at, Values: entry.values, Platform: c.platform, Notes: slices.Clip(c.notes)}
	for s := range Acks {
		v, usual := &t.Values[s], kafkaDefault(s, c.platform.Version)
		switch {
		case v.isSet():
		case s == RF && entry.form != declared && entry.form != written:
			// The brokers' default counts only at creation, and this topic exists.
			*v = Value{Origin: Unknown, Why: "only kafka-topics --describe lists it"}
		case entry.form == partitionsOnly && !entry.configsListed:
			*v = Value{Origin: Unknown, At: entry.at, Why: "the listing lacks some of the topic's own settings"}
		case c.defaults[s].isSet():
			if *v = c.defaults[s]; entry.form == described && v.Known() && s != FlushMessages && s.strength(v.N) > s.strength(usual.N) {
				t.Notes = append(t.Notes, fmt.Sprintf("%s: the listing leaves out %s, which a current kafka-topics would show if the running brokers had it", entry.at, s))
			}
		case entry.form == described:
			*v = usual
		case entry.cluster.name != "":
			*v = Value{Origin: Unknown, Why: "no input has its Kafka resource"}
		default:
			*v = Value{Origin: Unknown, Why: "no input has the brokers' settings"}
		}
	}
	t.Values[Acks] = Acks.weaker(j.acks[entry.name], j.acks[""])
	for s := range settingCount {
		if n, given := j.options.Missing[s]; given && !t.Values[s].Known() {
			t.Values[s] = s.weaker(Value{N: n, Origin: FromFlag}, t.Values[s].knownPart())
		}
	}
	if !t.Values[Acks].isSet() {
		t.Values[Acks] = Value{N: int64(history.AcksAll), Origin: Assumed, Why: "no input states it"}
	}
	t.Notes = append(t.Notes, remarks(entry, &t)...)
	return t
}

func remarks(entry topicEntry, t *Topic) []string {
	var notes []string
	rf, minISR := t.Values[RF], t.Values[MinISR]
	if entry.form == written && rf.Known() && rf.Origin != FromFlag {
		notes = append(notes, "only a producer names this topic, so it is judged as the brokers would create it")
	}
	if rf.Known() && minISR.Known() && minISR.N > rf.N {
		if t.Platform.Version.Before(minISRCapSince) {
			notes = append(notes, fmt.Sprintf("min ISR is above RF, so Kafka before %s refuses every acks=all write", minISRCapSince))
		} else {
			notes = append(notes, fmt.Sprintf("min ISR is above RF, so it acts as %d", rf.N))
		}
	}
	if entry.smallestISR > 0 {
		note := fmt.Sprintf("%s: this partition's ISR is down to %d", entry.isrAt, entry.smallestISR)
		if minISR.Known() && int64(entry.smallestISR) < minISR.N {
			note += ", below min ISR, so it is already refusing acks=all writes"
		} else if minISR.Known() && int64(entry.smallestISR) == minISR.N {
			note += ", so it has no replica to spare for acks=all writes"
		}
		notes = append(notes, note)
	}
	return notes
}

// distinct sorts the topics, and drops those that only repeat another, as the files of three like brokers do.
func distinct(topics []Topic) []Topic {
	type identity struct {
		name, cluster          string
		values                 [settingCount]int64
		known                  [settingCount]bool
		elr, ephemeral, tooFew bool
		version                Version
	}
	var kept []Topic
	for _, same := range groupBy(topics, func(t Topic) identity {
		id := identity{name: t.Name, cluster: t.Cluster, elr: t.Platform.ELR, ephemeral: t.Platform.Ephemeral,
			tooFew: t.TooFewBrokers(), version: t.Platform.Version}
		for s, v := range t.Values {
			id.values[s], id.known[s] = v.N, v.Known()
		}
		return id
	}) {
		kept = append(kept, same[0])
	}
	slices.SortStableFunc(kept, func(a, b Topic) int { return cmp.Or(cmp.Compare(a.Cluster, b.Cluster), cmp.Compare(a.Name, b.Name)) })
	return kept
}

func unusedFlags(topics []Topic, missing map[Setting]int64) []string {
	var notes []string
	for s := range settingCount {
		if _, given := missing[s]; given && len(topics) > 0 && !slices.ContainsFunc(topics, func(t Topic) bool { return t.Values[s].Origin == FromFlag }) {
			notes = append(notes, fmt.Sprintf("the flag for %s was not used: flags supply only what the inputs leave unknown", s))
		}
	}
	return notes
}
