package input

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// Version is a Kafka release, without its patch level. The zero Version is unknown.
type Version struct{ Major, Minor int }

// The releases that changed what the audit looks at.
var (
	uncleanOffSince = Version{0, 11}
	minISRCapSince  = Version{3, 7}
	elrSince        = Version{4, 0}
	elrOnSince      = Version{4, 1}
	// Modelled is the release that the simulator follows.
	Modelled = Version{4, 4}
)

var versionText = regexp.MustCompile(`^["']?v?(\d{1,2})\.(\d{1,2})\b`)

// ParseVersion reads "3.9", "3.9.1" or "4.1-IV0".
func ParseVersion(text string) (Version, error) {
	var v Version
	if m := versionText.FindStringSubmatch(strings.TrimSpace(text)); m != nil {
		v.Major, _ = strconv.Atoi(m[1]) // Two digits at most.
		v.Minor, _ = strconv.Atoi(m[2])
	}
	if v == (Version{}) {
		return v, fmt.Errorf("a Kafka version looks like 3.9 or 4.1.0, not %q", text)
	}
	return v, nil
}

// String returns a version such as "4.1".
func (v Version) String() string { return fmt.Sprintf("%d.%d", v.Major, v.Minor) }

// Before reports whether v is the older release.
func (v Version) Before(other Version) bool {
	return cmp.Or(v.Major-other.Major, v.Minor-other.Minor) < 0
}

// HasELR reports whether the release can have eligible leader replicas at all.
func (v Version) HasELR() bool { return !v.Before(elrSince) }

// confluentToKafka returns the Kafka release inside a release of Confluent Platform.
func confluentToKafka(v Version) Version {
	switch {
	case v.Major >= 7:
		return Version{v.Major - 4, v.Minor}
	case v.Major == 6:
		return Version{2, 6 + v.Minor}
	case v.Major == 5:
		return Version{2, v.Minor}
	case v.Major == 4:
		return Version{1, v.Minor}
	case v == Version{3, 3}:
		return Version{0, 11}
	default:
		return Version{0, 10}
	}
}

// Platform is the Kafka that a topic is taken to run on, and why.
type Platform struct {
	Version Version
	ELR     bool
	// VersionFrom and ELRFrom are a place in the input, a flag, or "assumed".
	VersionFrom, ELRFrom string
	// Ephemeral says that a restart may empty a broker's disk.
	Ephemeral bool
	// Brokers is their number as stated at BrokersAt, which is empty if no input states it.
	Brokers   int
	BrokersAt Place
}

// platformOf weighs the evidence. Where it differs, the older and weaker Kafka wins.
func platformOf(all []evidence, options *Options) Platform {
	p := Platform{Version: Modelled, VersionFrom: "assumed", ELR: true, ELRFrom: "assumed"}
	p.Brokers, p.BrokersAt = fewestBrokers(all)
	var stated, ruledOut *evidence
	for i := range all {
		e := &all[i]
		if e.version != (Version{}) && (p.VersionFrom == "assumed" || e.version.Before(p.Version)) {
			p.Version, p.VersionFrom = e.version, e.at.String()
		}
		if e.elr != nil && (stated == nil || !*e.elr) {
			stated = e
		}
		p.Ephemeral = p.Ephemeral || e.ephemeral
		if e.noELR != "" && ruledOut == nil {
			ruledOut = e
		}
	}
	if options.Version != (Version{}) {
		p.Version, p.VersionFrom = options.Version, "--kafka-version"
	}
	switch {
	case options.ELR != nil:
		p.ELR, p.ELRFrom = *options.ELR, "--elr"
	case stated != nil && (p.Version.HasELR() || !*stated.elr):
		p.ELR, p.ELRFrom = *stated.elr, stated.at.String()
	case p.Version.Before(elrOnSince):
		p.ELR, p.ELRFrom = false, "assumed before "+elrOnSince.String()
	case ruledOut != nil:
		p.ELR, p.ELRFrom = false, fmt.Sprintf("%s at %s", ruledOut.noELR, ruledOut.at)
	}
	return p
}
