package history

import (
	"bufio"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/go-faster/jx"
)

const (
	formatName    = "ackcheck-history"
	formatVersion = 1
)

// The words of the file format, indexed by Kind, Outcome and Link.
var (
	kindWords    = []string{"send", "poll", "latest-offset", "final-read", "commit", "fault", "heal"}
	outcomeWords = []string{"info", "ok", "fail"}
	linkWords    = []string{"follows", "same-call", "reassigned", "rebalanced"}
)

// String returns the kind's name in a history file, such as "final-read".
func (k Kind) String() string {
	if int(k) < len(kindWords) {
		return kindWords[k]
	}
	return "kind " + strconv.Itoa(int(k))
}

// instant reports whether operations of this kind take no time.
func (k Kind) instant() bool { return k == Commit || k == Fault || k == Heal }

// Write stores h as JSON Lines: a header, then Ops[i] on line i+2. It leaves
// out the fields of an Op that its Kind does not use.
func Write(w io.Writer, h *History) error {
	out := bufio.NewWriter(w)
	line := lineWriter{names: &h.Names}
	line.header(h)
	for i := range h.Ops {
		op := &h.Ops[i]
		if int(op.Kind) >= len(kindWords) || int(op.Outcome) >= len(outcomeWords) || int(op.Link) >= len(linkWords) {
			return fmt.Errorf("operation %d has an unknown kind, outcome or link", i)
		}
		if err := line.flush(out); err != nil {
			return err
		}
		line.op(op)
	}
	if err := line.flush(out); err != nil {
		return err
	}
	return out.Flush()
}

// lineWriter builds one JSON object at a time.
type lineWriter struct {
	jx.Encoder
	names *Names
}

func (l *lineWriter) flush(w *bufio.Writer) error {
	if _, err := w.Write(l.Bytes()); err != nil {
		return err
	}
	l.Reset()
	return w.WriteByte('\n')
}

func (l *lineWriter) header(h *History) {
	l.ObjStart()
	l.text("format", formatName)
	l.number("version", formatVersion)
	l.number("ops", int64(len(h.Ops)))
	for _, f := range headerFlags(h) {
		if *f.value {
			l.FieldStart(f.name)
			l.Bool(true)
		}
	}
	l.ObjEnd()
}

type headerFlag struct {
	name  string
	value *bool
}

func headerFlags(h *History) []headerFlag {
	return []headerFlag{
		{"faults_scheduled", &h.FaultsScheduled},
		{"polls_only", &h.PollsOnly},
		{"subscribed", &h.Subscribed},
		{"transactions", &h.Transactions},
		{"cut_off", &h.CutOff},
	}
}

func (l *lineWriter) op(op *Op) {
	l.ObjStart()
	l.text("kind", op.Kind.String())
	l.number("call", int64(op.Call))
	if !op.Kind.instant() {
		if op.Return != Never {
			l.number("return", int64(op.Return))
		}
		l.text("outcome", op.Outcome.String())
		l.FieldStart("client")
		l.name(l.names.clients, int64(op.Client))
	}
	if op.Kind != Fault && op.Kind != Heal {
		l.FieldStart("partition")
		l.name(l.names.partitions, int64(op.Partition))
		l.details(op)
	}
	if op.Note != "" {
		l.text("note", op.Note)
	}
	l.ObjEnd()
}

func (l *lineWriter) details(op *Op) {
	if op.Kind == Send {
		l.text("acks", op.Acks.String())
	}
	if op.Kind == Send || op.Kind == Commit {
		l.FieldStart("value")
		l.name(l.names.values, int64(op.Value))
	}
	if op.Kind != FinalRead && op.Offset >= 0 {
		l.number("offset", int64(op.Offset))
	}
	if op.Kind == LatestOffset && op.Epoch >= 0 {
		l.number("epoch", int64(op.Epoch))
	}
	if op.Broker != 0 {
		l.number("broker", int64(op.Broker))
	}
	if op.Link != Follows {
		l.text("link", linkWords[op.Link])
	}
	if (op.Kind == Poll || op.Kind == FinalRead) && (op.Outcome == OK || len(op.Records) > 0) {
		l.records(op.Records)
	}
}

func (l *lineWriter) records(records []Record) {
	l.FieldStart("records")
	l.ArrStart()
	for _, r := range records {
		l.ArrStart()
		if r.Offset < 0 {
			l.Null()
		} else {
			l.Int64(int64(r.Offset))
		}
		l.name(l.names.values, int64(r.Value))
		l.ArrEnd()
	}
	l.ArrEnd()
}

func (l *lineWriter) number(field string, n int64) {
	l.FieldStart(field)
	l.Int64(n)
}

func (l *lineWriter) text(field, s string) {
	l.FieldStart(field)
	l.Str(strings.ToValidUTF8(s, "\uFFFD"))
}

// name writes a client, partition or value as its own file had it. JSON has no keywords, so those become strings.
func (l *lineWriter) name(names []string, id int64) {
	if id >= 0 {
		l.Int64(id)
		return
	}
	name := nameOf(names, id)
	if n, err := strconv.ParseInt(name, 10, 64); err == nil {
		l.Int64(n)
	} else if s, err := strconv.Unquote(name); err == nil {
		l.Str(s)
	} else {
		l.Str(name)
	}
}
