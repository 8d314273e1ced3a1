package scenario

import (
	"cmp"
	"strings"
	"unicode"
)

// operand is the value that follows an action's name in a file.
type operand struct {
	// required has read called, and refuse, even where no value is given.
	required bool
	read     func(d *decoder, v value, s *Step)
	write    func(s *Step) string
}

var (
	curedOperand = operand{
		read: func(d *decoder, v value, s *Step) {
			if !strings.EqualFold(v.node.Value, "oldest") {
				s.Target = d.target(v)
			}
		},
		write: func(s *Step) string { return cmp.Or(s.Target.word(), "oldest") },
	}
	sentOperand = operand{required: true,
		read:  func(d *decoder, v value, s *Step) { s.Record = d.text(v) },
		write: func(s *Step) string { return quote(s.Record) },
	}
	deletedOperand = operand{
		read:  sentOperand.read,
		write: func(s *Step) string { return pick(s.Record != "", quote(s.Record), "") },
	}
	readOperand = operand{
		read:  func(d *decoder, v value, s *Step) { s.Expect.Records = d.names(v) },
		write: func(s *Step) string { return pick(s.Expect.Records != nil, namesText(s.Expect.Records), "") },
	}
	nameOperand = operand{required: true,
		read:  func(d *decoder, v value, s *Step) { s.Name = d.text(v) },
		write: func(s *Step) string { return quote(s.Name) },
	}
	replicasOperand = operand{required: true,
		read:  func(d *decoder, v value, s *Step) { copy(s.Replicas[:], d.replicas(v)) },
		write: func(s *Step) string { return replicasText(s.Replicas.IDs()) },
	}
	paceOperand = operand{
		read:  func(d *decoder, v value, s *Step) { s.Hasty = d.either(v, "careful", "hasty") },
		write: func(s *Step) string { return pick(s.Hasty, "hasty", "careful") },
	}
	settingOperand = operand{required: true,
		read: func(d *decoder, v value, s *Step) {
			if overrides := d.overrides(v); len(overrides) == 1 {
				s.Setting = overrides[0]
			} else {
				d.failf(v, "set changes one setting, as in {min.insync.replicas: 1}")
			}
		},
		write: func(s *Step) string { return overrideEntries([]Setting{s.Setting}).braced() },
	}
	waitOperand = operand{
		read: func(d *decoder, v value, s *Step) {
			if isSpan(v.node.Value) {
				s.After = d.span(v)
			} else {
				s.When = d.condition(v)
			}
		},
		write: func(s *Step) string {
			if s.When.Is != "" {
				return conditionText(s.When)
			}
			return pick(s.After.IsZero(), "", s.After.String())
		},
	}
)

// isSpan tells "wait: 5s", and a slip such as "wait: 5", from a condition.
func isSpan(text string) bool {
	_, err := parseSpan(text)
	return err == nil || text != "" && unicode.IsDigit(rune(text[0]))
}
