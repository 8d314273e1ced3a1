package story

import (
	"fmt"
	"strings"

	"github.com/ackcheck/ackcheck/checker"
	"github.com/ackcheck/ackcheck/history"
)

// meanings says what the two operations of an anomaly, which the story has told, show between them.
var meanings = map[checker.Kind]string{
	checker.InconsistentOffsets: "another record was seen there too",
	checker.Divergence:          "the final reads differ there",
	checker.Duplicate:           "it was sent once, and seen at two offsets",
	checker.NonmonotonicSend:    "it lies before a record that its producer sent earlier",
	checker.PollSkip:            "a consumer passed over it",
	checker.IntPollSkip:         "one read passed over it",
	checker.NonmonotonicPoll:    "a consumer went back to it",
	checker.IntNonmonotonicPoll: "one read has it out of order",
	checker.PhantomRead:         "it was read, and nobody sent it",
	checker.AbortedRead:         "its send failed, and yet it was stored",
	checker.StaleRead:           "a read left it out after another client had seen it",
	checker.OffsetRegression:    "the latest offset went back",
	checker.NotLinearizable:     "no one order of the operations explains what the clients saw",
}

func (t *teller) finding() string {
	if t.Crash != "" {
		reason, _, _ := strings.Cut(t.Crash, "\n")
		if strings.HasPrefix(reason, "INVARIANT: ") {
			return reason
		}
		return "CRASH: " + reason
	}
	a := t.anomaly
	if a == nil {
		return ""
	}
	name, where := t.story.Record, "the final read"+t.source("from", a.Against)
	switch {
	case a.Kind == checker.LostWrite:
		return fmt.Sprintf("LOST: %s was %s, and %s lacks it", name, t.standing(), where)
	case a.Kind == checker.VanishedRead:
		return fmt.Sprintf("VANISHED: %s was read, and %s lacks it", name, where)
	case a.Kind == checker.DeletedRead && t.History.Ops[a.Against].Kind == history.Poll:
		return fmt.Sprintf("BACK: %s was deleted, and a read%s has it", name, t.source("from", a.Against))
	case a.Kind == checker.DeletedRead:
		return fmt.Sprintf("BACK: %s was deleted, and %s has it", name, where)
	case a.Kind == checker.NoRecovery && a.Against < 0 && t.Traits.Controller:
		return "NO RECOVERY: every fault had ended, and " + t.either("the ISR did not fill again, or a replica", "one "+t.noun()+" was still out of sync, or") + " could not be read"
	case a.Kind == checker.NoRecovery && a.Against < 0:
		return "NO RECOVERY: every fault had ended, and the log could not be read"
	case a.Kind == checker.NoRecovery:
		return "NO RECOVERY: every fault had ended, and no new write was acknowledged"
	}
	text := fmt.Sprintf("ANOMALY: %s at offset %d", a.Kind, a.Offset)
	if t.value != 0 {
		text = fmt.Sprintf("ANOMALY: %s, of %s at offset %d", a.Kind, name, a.Offset)
	}
	if meaning := meanings[a.Kind]; meaning != "" {
		text += ": " + meaning
	}
	return text
}

// standing says how far a lost record had come.
func (t *teller) standing() string {
	switch send := &t.History.Ops[t.anomaly.Op]; {
	case !t.kafka():
		return "acknowledged" + t.source("by", t.anomaly.Op)
	case t.unanswered(send) && t.anomaly.Committed:
		return "sent with acks=0 and committed"
	case t.anomaly.Committed:
		return "acknowledged and committed"
	case t.unanswered(send) && t.disks && !t.Traits.SamplesLogs && t.stored == 0:
		return "sent with acks=0, no broker stored it"
	case t.unanswered(send):
		return "sent with acks=0 and never seen committed"
	default:
		return "acknowledged above the high watermark"
	}
}
