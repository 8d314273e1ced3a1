package scenario

import (
	"fmt"

	"github.com/ackcheck/ackcheck/internal/kafka"
)

// Release is a KRaft release of Kafka, from "3.3" to "4.4". The empty Release is 4.4, for good.
type Release string

// ParseRelease reads a version such as "3.9" or "3.9.1", and drops its patch level.
func ParseRelease(text string) (Release, error) {
	p, err := kafka.Parse(text)
	if err != nil {
		return "", err
	}
	return Release(p.Name), nil
}

// String returns a version such as "4.4".
func (r Release) String() string { return kafka.Of(r).Name }

func (s *Settings) has(rule kafka.Rule) bool { return kafka.Of(s.Kafka).Has(rule) }

// SetRelease makes the settings those of another release. ELR follows that
// release's default, unless it has been chosen.
func (s *Settings) SetRelease(r Release) {
	chosen := s.elrChosen()
	s.Kafka = r
	if kafka.Of(r) == kafka.Default {
		s.Kafka = ""
	}
	if chosen {
		s.SetELR(s.ELR)
	} else {
		s.ELR = s.has(kafka.ELRByDefault)
	}
}

// SetELR turns eligible leader replicas on or off, whatever release is set later.
func (s *Settings) SetELR(on bool) {
	s.ELR, s.elrGiven = on, on == s.has(kafka.ELRByDefault)
}

func (s *Settings) elrChosen() bool { return s.elrGiven || s.ELR != s.has(kafka.ELRByDefault) }

func (s *Settings) checkRelease() error {
	if s.Kafka == "" {
		return nil
	}
	p, err := kafka.Parse(string(s.Kafka))
	if err == nil && s.ELR && !p.Has(kafka.ELR) {
		return fmt.Errorf("ELR cannot be on in Kafka %s: eligible leader replicas came with %s", p, kafka.Since(kafka.ELR))
	}
	return err
}
