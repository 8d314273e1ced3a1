package scenario

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"time"

	"github.com/ackcheck/ackcheck/internal/kafka"
)

// Options is the table of the settings that have a flag, each tied to its place in the scenario. From a row
// come the flag, the key of a file, a cell's JSON and the command that repeats a search. Those that are
// named come first, because what has been released lists them in several orders.
func (s *Scenario) Options(first ...string) []Option {
	c, topic := &s.Settings, new(Topic)
	if len(c.Topics) > 0 {
		topic = &c.Topics[0]
	}
	return sortedLike(first, func(o Option) string { return o.Flag }, []Option{
		{Flag: "acks", Value: &c.Acks, Kafka: "acks", InCell: true, always: true, Help: "the producers' acks: 0, 1 or all"},
		{Flag: "min-isr", Value: &c.MinISR, Kafka: "min.insync.replicas", InCell: true, always: true, Help: "min.insync.replicas"},
		{Flag: "unclean", Value: &c.Unclean, Kafka: "unclean.leader.election.enable", InCell: true, Help: "unclean.leader.election.enable"},
		{Flag: "rf", Value: &topic.RF, Shapes: true, InCell: true, usual: 3, Help: "replication factor, from 1 to 7"},
		{Flag: "brokers", key: "brokers", Value: &c.Brokers, most: MaxBrokers, Shapes: true, Built: true, InCell: true, usual: topic.RF, always: s.Operations,
			Help: "number of brokers (default: the replication factor, and 2 more with --operations)"},
		{Flag: "partitions", Value: &topic.Partitions, Shapes: true, InCell: true, usual: 1, Help: "number of partitions"},
		{Flag: "kafka-version", key: "kafka", Value: &c.Kafka, read: c.readRelease, InCell: true, usual: kafka.Default, Help: releaseHelp},
		{Flag: "elr", key: "elr", Value: &c.ELR, read: c.readELR, write: c.elrText, Built: true, InCell: true, usual: c.has(kafka.ELRByDefault),
			Help: "eligible leader replicas; off by default before Kafka 4.1, and in a cluster upgraded from there"},
		{Flag: "zones", key: "zones", Value: &c.Zones, read: c.readZones, write: c.zonesText, Positive: true, Shapes: true, Built: true, InCell: true,
			Help: "spread brokers, controllers and replicas over `N` zones"},
		{Flag: "zone-latency", key: "zone-latency", Value: &c.ZoneLatency, Shapes: true, Built: true, InCell: true,
			Help: "delay of every message between zones, such as 20ms; at most 500ms"},
		{Flag: "controllers", key: "controllers", Value: &c.Controllers, most: MaxControllers, Positive: true, Shapes: true, Built: true, InCell: true,
			Help: "size of the controller quorum (default: one controller, in no zone, that loses nothing)"},
		{Flag: "combined", key: "combined", Value: &c.Combined, Shapes: true, Built: true, InCell: true,
			Help: "run the controllers in the first brokers' processes; 3 of them, unless --controllers is given"},
		{Flag: "log-dirs", key: "log-dirs", Value: &c.LogDirs, most: maxLogDirs, Positive: true, Shapes: true, Built: true, InCell: true,
			Help: "log directories of each broker; with several, a dead disk can be just one of them (default 1)"},
		{Flag: "operations", key: "operations", Value: &s.Operations, Built: true, InCell: true,
			Help: "also reassign, roll, change min ISR and delete records, as far as that keeps the promise"},
		{Flag: "backup", key: "backup", Value: &s.Backup, read: s.readBackup, InCell: true,
			Help: "add a backup with this `lag`, and end each story with what it holds"},
		{Flag: "fsync", Value: new(c.FlushMessages == 1), Kafka: "flush.messages", InCell: true, Help: "flush.messages=1"},
		{Flag: "faults", key: "faults", Value: &s.Faults, read: s.readFaults, Shapes: true, InCell: true, always: true,
			Help: "fault `classes`: process, power, disk, outage, and with --zones zone"},
		{Flag: "lossy", key: "lossy", Value: &s.Lossy, most: MaxSteps, Shapes: true, InCell: true, usual: 1,
			Help: "how many power losses or wipes the classes power and disk hold"},
		{Flag: "bug", key: "bug", Value: &c.Bug, Built: true, InCell: true, Help: "switch on a known Kafka bug by `name`"},
		{Flag: "bug-fixed", key: "bug-fixed", Value: &c.BugFixed, Built: true, InCell: true,
			Help: "with --bug: put its rule back on, or fix a flaw that Kafka still has"},
	})
}

var releaseHelp = fmt.Sprintf("Kafka's `release`, from %s to %s, or a list to compare (default %s)", kafka.All[0], kafka.All[len(kafka.All)-1], kafka.Default)

// Option is a setting that has a flag.
type Option struct {
	Flag, Help string
	// Value points to it. An int, a bool, a time.Duration or a string that is a keyword needs no code of its own.
	Value any
	// Kafka is its name there, if the flag is short for --set. A file then has it under "settings".
	Kafka string
	// Positive refuses a flag of less than 1.
	Positive bool
	// Shapes says that it is for a search, and cannot override a file's own.
	Shapes bool
	// Built says that it needs a cluster which ackcheck builds, and not one that is running already.
	Built bool
	// InCell says that a result's cell has a field for it. Any other is listed among the cell's settings.
	InCell bool

	// key is its name at the top of a file, where an int is from 1 to most. Its type says how to read and write it, unless these do.
	key   string
	most  int
	read  func(*decoder, value)
	write func() string
	// A command leaves out the usual value, which by default is zero, unless it always has the flag.
	usual  any
	always bool
}

func (o *Option) value() reflect.Value { return reflect.ValueOf(o.Value).Elem() }

// Changed returns the value as its flag takes it, and whether a command needs the flag.
func (o *Option) Changed() (text string, changed bool) {
	text = fmt.Sprint(o.value())
	if o.usual == nil {
		return text, o.always || !o.value().IsZero()
	}
	return text, o.always || text != fmt.Sprint(o.usual)
}

// Args returns the words that give the value on a command line, if it needs any. It quotes only free text.
func (o *Option) Args(quote func(string) string) []string {
	text, changed := o.Changed()
	if !changed {
		return nil
	}
	switch o.Value.(type) {
	case *bool:
		return []string{"--" + o.Flag + pick(o.usual == nil, "", "="+text)}
	case *string:
		text = quote(text)
	}
	return []string{"--" + o.Flag, text}
}

func (o *Option) readKey(d *decoder, v value) {
	if o.read != nil {
		o.read(d, v)
		return
	}
	switch p := o.Value.(type) {
	case *int:
		*p = d.number(v, 1, o.most)
	case *bool:
		*p = d.boolean(v)
	case *time.Duration:
		*p = d.fixedTime(v)
	case *string:
		*p = fold(d.text(v))
	}
}

// keyText is "" if a file leaves the key out.
func (o *Option) keyText() string {
	switch v := o.value(); {
	case o.write != nil:
		return o.write()
	case o.key == "" || v.IsZero():
		return ""
	case v.Kind() == reflect.String:
		return quote(v.String())
	case v.Type() == reflect.TypeFor[time.Duration]():
		return durationText(time.Duration(v.Int()))
	default:
		return fmt.Sprint(v)
	}
}

// sortedLike puts the items whose names are listed first, in that order.
func sortedLike[T any](order []string, name func(T) string, items []T) []T {
	if len(order) == 0 {
		return items
	}
	rank := func(item T) uint { return uint(slices.Index(order, name(item))) } // -1 becomes the highest.
	slices.SortStableFunc(items, func(a, b T) int { return cmp.Compare(rank(a), rank(b)) })
	return items
}

func (s *Scenario) readFaults(d *decoder, v value) {
	s.Faults = keyword(d, value{"fault class", v.line, v.node}, allClasses())
}

func (s *Scenario) readBackup(d *decoder, v value) {
	s.Backup = d.fixedTime(v)
	if s.Backup == 0 {
		d.failf(v, "backup takes its lag, which must be longer than zero")
	}
}

func (s *Settings) readRelease(d *decoder, v value) {
	release, err := ParseRelease(d.text(v))
	d.check(v, err)
	s.SetRelease(release)
}

func (s *Settings) readELR(d *decoder, v value) { s.SetELR(d.boolean(v)) }

func (s *Settings) elrText() string { return pick(s.elrChosen(), strconv.FormatBool(s.ELR), "") }

func (s *Settings) zonesText() string {
	if len(s.Racks) == 0 {
		return pick(s.Zones != 0, strconv.Itoa(s.Zones), "")
	}
	var racks entries
	for _, zone := range s.Racks {
		racks.add(quote(zone.Name), listText(zone.Nodes))
	}
	return racks.block()
}
