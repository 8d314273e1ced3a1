package scenario

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ackcheck/ackcheck/internal/host/spelling"
)

// The vocabulary of scenario files.
var (
	singleRoles = []Role{RoleLeader, RoleFollower, RoleOutOfSync, RoleEligible, RoleReplica, RoleLastLeader, RoleSubject, RoleActiveController, RoleSpare}
	groupRoles  = []Role{RoleFollowers, RoleISR, RoleBrokers, RoleControllers, RoleCluster, RoleEveryone}
	roles       = slices.Concat(singleRoles, groupRoles)
	bareStates  = []State{Acked, NewLeader, Offline, Online, ISRShrunk, ISRGrown, ISRFull, ISRSettled, UnderMinISR, LeaderKnows, Reassigned}
	timeouts    = []Timeout{Session, Lag, Request}
	directions  = []Direction{Outbound, Inbound}
	traffics    = []Traffic{Data, Heartbeats, Metadata, Proposals}
	shapes      = []Shape{Steady, Bursty}
	losses      = []Loss{NoLoss, TailLoss, CommittedLoss}
)

func fold(word string) string { return spelling.Fold(word) }

func unknown[W ~string](what, word string, known []W) error {
	return spelling.Unknown(what, word, known)
}

// String returns the span as a file has it: "250ms", "1.5 session" or "1 lag + 2s".
func (s Span) String() string {
	if s.Of == "" {
		return durationText(s.Fixed)
	}
	text := strconv.FormatFloat(float64(s.Percent)/100, 'f', -1, 64) + " " + string(s.Of)
	if s.Fixed != 0 {
		text += " + " + durationText(s.Fixed)
	}
	return text
}

func durationText(d time.Duration) string {
	text := strings.Replace(d.String(), "µ", "u", 1)
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}

var (
	multiple    = regexp.MustCompile(`^(?:(\d{1,4})(?:\.(\d{1,2}))?\s*)?(session|lag|request)s?\s*(?:\+(.+))?$`)
	beforeUnits = regexp.MustCompile(`\s+([a-zµ])`)
	afterUnits  = regexp.MustCompile(`([a-z])\s+`)
)

func parseSpan(text string) (Span, error) {
	var s Span
	fixed := fold(text)
	if m := multiple.FindStringSubmatch(fixed); m != nil {
		s.Percent, s.Of, fixed = 100, Timeout(m[3]), m[4]
		if m[1] != "" {
			s.Percent, _ = strconv.Atoi(m[1] + (m[2] + "00")[:2]) // At most six digits.
		}
		if s.Percent == 0 {
			s.Of = ""
		}
		if fixed == "" {
			return s, nil
		}
	}
	var err error
	fixed = afterUnits.ReplaceAllString(beforeUnits.ReplaceAllString(strings.TrimSpace(fixed), "$1"), "$1")
	s.Fixed, err = time.ParseDuration(fixed)
	if err != nil || s.Fixed < 0 {
		return s, fmt.Errorf("%.60q is not a length of time; write one like 250ms, 20s or 1.5 session "+
			"(a multiple of session, lag or request, to two decimal places)", text)
	}
	return s, nil
}

// String returns the condition as a file has it: "offline" or "isr: [1, 2]".
// The zero Condition is "".
func (c Condition) String() string {
	switch c.Is {
	case LeaderIs:
		return "leader: " + c.Nodes.String()
	case ISRIs, ELRIs:
		return string(c.Is) + ": " + listText(c.Nodes)
	case Marked:
		if c.Skip != 0 {
			return fmt.Sprintf("mark: %s, skip: %d", quote(c.Mark), c.Skip)
		}
		return "mark: " + quote(c.Mark)
	default:
		return string(c.Is)
	}
}

// String returns the target as a file has it: "2", "[2, 3]", "leader" or
// "follower, pick: 1". The zero Target is "".
func (t Target) String() string {
	if t.Pick != 0 {
		return fmt.Sprintf("%s, pick: %d", t.word(), t.Pick)
	}
	return t.word()
}

func (t Target) word() string {
	switch t.Nodes.Len() {
	case 0:
		return string(t.Role)
	case 1:
		return t.Nodes.String()
	default:
		return listText(t.Nodes)
	}
}

// String returns the step as a file has it, on one line and without the outer
// braces: "pause: follower, when: acked, for: 1.5 session".
func (s Step) String() string { return stepEntries(&s, nil).String() }

func listText(n Nodes) string {
	if n == 0 {
		return "[]"
	}
	return "[" + strings.ReplaceAll(n.String(), ",", ", ") + "]"
}

var (
	plainText = regexp.MustCompile(`^[A-Za-z0-9]([\w ./()=+-]*[\w.)])?$`)
	plainLine = regexp.MustCompile(`^[A-Za-z0-9]([\w ./()=+,;'-]*[\w.)])?$`)
)

// quote writes text as a YAML scalar that may stand between braces.
func quote(text string) string { return quoteUnless(plainText, text) }

func quoteUnless(plain *regexp.Regexp, text string) string {
	if plain.MatchString(text) && !strings.EqualFold(text, "null") {
		return text
	}
	return strconv.Quote(text) // YAML's escapes include all that Go writes for valid UTF-8.
}
