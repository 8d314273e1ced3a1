package scenario

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// The hazards: faults that only a system which asks for them gets. Kafka's model takes none.
const (
	FlipBit    Action = "flip-bit"    // change one bit that a file has on the disk
	FailWrites Action = "fail-writes" // each write to a file stores some of its bytes, and fails
	FailSyncs  Action = "fail-syncs"  // each sync of a file fails, and what it covered never reaches the disk
	NoSpace    Action = "no-space"    // no file can grow
	Drift      Action = "drift"       // the clock and its timers run faster by Rate, which may be negative
	Jump       Action = "jump"        // the clock is set forward or back by Jump, and the cure sets it right
	Drop       Action = "drop"        // lose the share Rate of the datagrams
	Duplicate  Action = "duplicate"   // deliver that share again, up to Delay later
	Reorder    Action = "reorder"     // hold that share back by up to Delay, so that later ones overtake
	Act        Action = "act"         // have the target do the system's own action Name
)

var hazards = []Action{FlipBit, FailWrites, FailSyncs, NoSpace, Drift, Jump, Drop, Duplicate, Reorder, Act}

// IsHazard reports whether only a system that asks for the action gets it.
func (a Action) IsHazard() bool {
	switch a {
	case FlipBit, FailWrites, FailSyncs, NoSpace, Drift, Jump, Drop, Duplicate, Reorder, Act:
		return true
	default:
		return false
	}
}

// OnDatagrams reports whether the action is a network fault that hits single messages.
func (a Action) OnDatagrams() bool { return a == Drop || a == Duplicate || a == Reorder }

// Rate is a fraction, in parts per million.
type Rate int32

// Percent is the Rate of one in a hundred.
const Percent Rate = 10_000

// MaxDrift is the most that a clock can run fast or slow.
const MaxDrift = 50 * Percent

// String returns the rate as a file has it: "10%" or "-500ppm".
func (r Rate) String() string {
	if r%Percent == 0 {
		return strconv.Itoa(int(r/Percent)) + "%"
	}
	return strconv.Itoa(int(r)) + "ppm"
}

var rateText = regexp.MustCompile(`^([+-]?\d{1,7}(?:\.\d{1,4})?)\s*(%|ppm)$`)

// parseRate reads a rate such as "10%", "-0.05%" or "500ppm".
func parseRate(text string) (Rate, error) {
	if m := rateText.FindStringSubmatch(fold(text)); m != nil {
		ppm, _ := strconv.ParseFloat(m[1], 64)
		if m[2] == "%" {
			ppm *= float64(Percent)
		}
		if whole := math.Round(ppm); math.Abs(whole) <= float64(100*Percent) && math.Abs(whole-ppm) < 0.001 {
			return Rate(whole), nil
		}
	}
	return 0, fmt.Errorf("%.60q is not a rate; write one like 10%%, -0.05%% or 500ppm, of at most 100%%", text)
}

func parseJump(text string) (time.Duration, error) {
	length, back := strings.CutPrefix(strings.TrimSpace(text), "-")
	span, err := parseSpan(strings.TrimPrefix(length, "+"))
	switch {
	case err != nil || span.Of != "":
		return 0, fmt.Errorf("%.60q is not a jump of a clock; write one like 250ms or -2s", text)
	case back:
		return -span.Fixed, nil
	default:
		return span.Fixed, nil
	}
}

func (s *Step) checkHazard(settings *Settings) error {
	switch {
	case !s.Do.IsHazard():
		return nil
	case s.Do.OnDatagrams() && (settings.fixedNodes(s.Target)|settings.fixedNodes(s.Peer))&Clients != 0:
		return fmt.Errorf("%s hits datagrams between servers, and the clients use connections", s.Do)
	case s.Do.OnDatagrams() && (s.Rate <= 0 || s.Rate > 100*Percent):
		return fmt.Errorf(`%s needs a "rate" above 0%% and up to 100%%`, s.Do)
	case (s.Do == Duplicate || s.Do == Reorder) && s.Delay.IsZero():
		return fmt.Errorf(`%s needs a "delay"`, s.Do)
	case s.Do == Drift && (s.Rate == 0 || s.Rate < -MaxDrift || s.Rate > MaxDrift):
		return fmt.Errorf(`drift needs a "rate" from -%s to %s, other than 0`, MaxDrift, MaxDrift)
	case s.Do == Jump && (s.Jump == 0 || s.Jump < -MaxSpan || s.Jump > MaxSpan):
		return fmt.Errorf(`jump needs "by", such as 2s or -2s, of at most %s`, durationText(MaxSpan))
	case s.Do == Act && !isName(s.Name):
		return errors.New("act needs the name of one of the system's actions, as in {act: snapshot, on: leader}")
	}
	return nil
}
