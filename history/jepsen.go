package history

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"strings"
	"time"

	"github.com/ackcheck/ackcheck/history/internal/edn"
)

// jepsenReader pairs Jepsen's invocations with their completions.
type jepsenReader struct {
	*builder
	line int
	now  time.Duration

	processes    []*process
	processIndex map[ClientID]*process
	recent       [256]*process // spares most look-ups in processIndex
	// fault is the nemesis operation that awaits its completion, or -1, and faultF is its :f.
	fault  int
	faultF string
	// foreign describes the first client operation that is not the Kafka workload's.
	foreign error
	isKafka bool
	// lowest is nil unless the file is history.txt. It holds each partition's lowest offset that a poll began with.
	lowest map[Partition]Offset

	parts   []Op
	records []Record
	moved   []Partition
	// polls counts those of the latest :value, and results those of them that say what they returned.
	polls, results int
}

// process is one of Jepsen's clients, which has one operation in flight.
type process struct {
	id ClientID
	// invoked is when and on which line the operation in flight began; line is 0 if there is none.
	invoked time.Duration
	line    int
	// sends is what that operation set out to send.
	sends []Op
	polls int
	// idleSince is when the last operation ended.
	idleSince time.Duration
	// positioned holds the partitions that it has polled since they were assigned.
	positioned map[Partition]bool
	// reassigned holds those of them that history.txt has assigned again since, perhaps with a seek.
	reassigned map[Partition]bool
}

// event is one line of a Jepsen history.
type event struct {
	kind, f, process, value, time, cause, seek, rebalances edn.Form
	// note stands for cause in history.txt.
	note string
}

func newJepsenReader() *jepsenReader {
	j := &jepsenReader{builder: newBuilder(), now: -1, fault: -1, processIndex: map[ClientID]*process{}}
	j.history.PollsOnly, j.history.WholeCalls = true, true
	return j
}

func readJepsen(in io.Reader, line int) (*History, error) {
	j := newJepsenReader()
	d := edn.NewDecoder(in, line)
	line, err := edn.Each(d, (*event).parse, func(e *event, line int) error {
		j.line = line
		return j.event(e)
	})
	if errors.Is(err, edn.ErrCutOff) {
		j.history.CutOff, err = true, checkCut(d.Rest())
	}
	if !errors.Is(err, io.EOF) {
		return nil, atLine(line, err)
	}
	return j.end()
}

var (
	opStart = regexp.MustCompile(`^(#[\w./-]*)?\s*(\{\s*(:|$)|$)`)
	laterOp = regexp.MustCompile(`\n ?(#[\w.]+)?\{:(index|type|time|process|f) `)
)

// checkCut returns io.EOF if the text at which the input stopped is the start of one operation.
func checkCut(rest []byte) error {
	switch {
	case !opStart.Match(rest):
		return fmt.Errorf("%s is not an operation", excerpt(rest))
	case laterOp.Match(rest):
		return errors.New("a bracket or quote in this operation is never closed")
	}
	return io.EOF
}

func (j *jepsenReader) end() (*History, error) {
	if j.foreign != nil && !j.isKafka {
		return nil, j.foreign
	}
	for _, p := range j.processes {
		if err := j.abandon(p); err != nil {
			return nil, atLine(p.line, err)
		}
	}
	return j.finish(), nil
}

func (e *event) parse(form edn.Form) error {
	if form.Kind() == edn.Tagged {
		form = form.First()
	}
	if form.Kind() != edn.Map {
		return fmt.Errorf("%s is not an operation, which is a map with :type, :f and :process", excerpt(form.Text()))
	}
	for key, value := range form.Pairs {
		if value.Kind() == edn.Absent {
			return fmt.Errorf("the operation's key %s has no value", excerpt(key))
		}
		if field := e.field(key); field != nil {
			if field.Kind() != edn.Absent {
				return fmt.Errorf("the operation has %s twice", key)
			}
			*field = value
		}
	}
	if e.kind.Nil() || e.f.Kind() == edn.Absent || e.process.Nil() {
		return fmt.Errorf("%s is not an operation, which has :type, :f and :process", excerpt(form.Text()))
	}
	return nil
}

func (e *event) field(key []byte) *edn.Form {
	switch string(key) {
	case ":index":
		return nil
	case ":type":
		return &e.kind
	case ":f":
		return &e.f
	case ":process":
		return &e.process
	case ":value":
		return &e.value
	case ":time":
		return &e.time
	case ":error":
		return &e.cause
	case ":seek-to-beginning?":
		return &e.seek
	case ":rebalance-log":
		return &e.rebalances
	}
	if bytes.ContainsAny(key, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") {
		return e.field(bytes.ToLower(key))
	}
	return nil
}

// outcome returns how the event ends its operation, unless it begins one.
func (e *event) outcome() (o Outcome, invokes bool, err error) {
	switch {
	case e.kind.Is(":invoke"):
		return Info, true, nil
	case e.kind.Is(":ok"):
		return OK, false, nil
	case e.kind.Is(":info"):
		return Info, false, nil
	case e.kind.Is(":fail"):
		return Fail, false, nil
	}
	return Info, false, fmt.Errorf(":type must be :invoke, :ok, :fail or :info, not %s", excerpt(e.kind.Text()))
}

func (j *jepsenReader) event(e *event) error {
	outcome, invokes, err := e.outcome()
	if err != nil {
		return err
	}
	if err := j.tick(e.time); err != nil {
		return err
	}
	if e.process.Is(":nemesis") {
		return j.nemesis(e)
	}
	p, err := j.process(e.process)
	if err != nil {
		return err
	}
	switch {
	case e.f.Is(":send"), e.f.Is(":poll"), e.f.Is(":txn"):
		j.isKafka = true
		j.history.Transactions = j.history.Transactions || e.f.Is(":txn")
		if invokes {
			return j.invoke(p, e)
		}
		return j.complete(p, e, outcome)
	case e.f.Is(":assign"), e.f.Is(":subscribe"):
		j.isKafka = true
		j.history.Subscribed = j.history.Subscribed || e.f.Is(":subscribe")
		if !invokes && outcome != Fail {
			return j.assign(p, e)
		}
	case e.f.Is(":crash"):
		if !invokes && outcome != Fail {
			p.positioned = nil
		}
	case j.foreign == nil && !e.f.Is(":debug-topic-partitions"):
		j.foreign = atLine(j.line, fmt.Errorf(
			"this is another workload's history: it has :f %s, and no :send, :poll or :txn", excerpt(e.f.Text())))
	}
	return nil
}

// tick moves the clock to an event. In Jepsen the order of the lines is the
// order in real time, so a :time that is missing or no later counts as one tick.
func (j *jepsenReader) tick(stamp edn.Form) error {
	j.now++
	if stamp.Nil() {
		return nil
	}
	const latest = 1 << 62 // Leaves room for every tick.
	nanos, ok := stamp.Int()
	if !ok || nanos > latest {
		return fmt.Errorf(":time must be an integer of nanoseconds below 2^62, not %s", excerpt(stamp.Text()))
	}
	j.now = max(j.now, time.Duration(nanos))
	return nil
}

func (j *jepsenReader) process(form edn.Form) (*process, error) {
	id, err := scalar[ClientID](form, &j.clients, ":process")
	if err != nil {
		return nil, err
	}
	recent := &j.recent[uint(id)%uint(len(j.recent))]
	if *recent != nil && (*recent).id == id {
		return *recent, nil
	}
	p := j.processIndex[id]
	if p == nil {
		p = &process{id: id}
		j.processIndex[id], j.processes = p, append(j.processes, p)
	}
	*recent = p
	return p, nil
}

// nemesis makes one Fault of the two lines that Jepsen writes for it. The second says what was hit.
func (j *jepsenReader) nemesis(e *event) error {
	note := strings.TrimPrefix(noteOf(e.f), ":")
	if !e.value.Nil() {
		note += " " + noteOf(e.value)
	}
	if j.fault >= 0 && j.faultF == string(e.f.Text()) {
		if !e.value.Nil() {
			j.op(j.fault).Note = note
		}
		j.fault = -1
		return nil
	}
	j.fault, j.faultF = j.ops, string(e.f.Text())
	return j.add(Op{Kind: Fault, Outcome: OK, Call: j.now, Return: j.now, Offset: NoOffset, Note: note}, j.line)
}

// noteOf keeps the start of a form, which may hold a whole stack trace.
func noteOf(form edn.Form) string { return shortNote(form.Text()) }

func shortNote(text []byte) string {
	const most = 160
	if len(text) > most {
		return strings.ToValidUTF8(string(text[:most]), "") + "..."
	}
	return string(text)
}

// assign forgets the consumer's position on the partitions that it gave up, or on all after a seek.
func (j *jepsenReader) assign(p *process, e *event) error {
	if !e.value.Nil() && e.value.Kind() != edn.Sequence {
		return fmt.Errorf("the :value of %s must be a vector of keys, not %s", e.f.Text(), excerpt(e.value.Text()))
	}
	before := p.positioned
	if p.positioned = nil; e.seek.Is("true") {
		return nil
	}
	for key := e.value.First(); key.Kind() != edn.Absent; key = key.Next() {
		partition, err := scalar[Partition](key, &j.partitions, "a key")
		if err != nil {
			return err
		}
		if before[partition] {
			p.position(partition)
		}
	}
	if j.lowest != nil {
		p.reassigned = maps.Clone(p.positioned)
	}
	return nil
}

func (p *process) position(partition Partition) {
	if p.positioned == nil {
		p.positioned = map[Partition]bool{}
	}
	p.positioned[partition] = true
}
