package audit

import (
	"fmt"

	"github.com/ackcheck/ackcheck/internal/audit/input"
	"github.com/ackcheck/ackcheck/scenario"
)

// losesOnWipe is the release that real brokers showed to differ from the model; see docs/real-kafka.md.
const losesOnWipe = "4.1"

// olderRelease returns the value of Config.Kafka.
func olderRelease(v input.Version) string {
	if v.Before(input.Modelled) {
		return v.String()
	}
	return ""
}

// doubt says why the model's promise for the class does not carry over to the release, or "".
func (c Config) doubt(class scenario.FaultClass) string {
	switch {
	case class != scenario.Disk || c.Kafka == "" || !c.promised(class):
		return ""
	case c.Kafka == losesOnWipe:
		return fmt.Sprintf("on Kafka %s one wiped disk is known to lose a committed record, which %s keeps", c.Kafka, input.Modelled)
	default:
		return fmt.Sprintf("Kafka %s is not verified to survive a wiped disk: %s loses a committed record, and only %s was seen to keep it",
			c.Kafka, losesOnWipe, input.Modelled)
	}
}

// exists rules out a mend that turns on ELR in a release that has none.
func (c Config) exists() bool {
	v, err := input.ParseVersion(c.Kafka)
	return !c.ELR || err != nil || v.HasELR()
}
