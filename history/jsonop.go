package history

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-faster/jx"

	"github.com/ackcheck/ackcheck/internal/decimal"
)

// fields is a set of the fields of an operation's line.
type fields uint16

const (
	kindField fields = 1 << iota
	callField
	returnField
	outcomeField
	clientField
	partitionField
	acksField
	valueField
	offsetField
	recordsField
	epochField
	brokerField
	linkField
	noteField

	clientFields = callField | outcomeField | clientField | partitionField
)

var fieldWords = []string{
	"kind", "call", "return", "outcome", "client", "partition", "acks",
	"value", "offset", "records", "epoch", "broker", "link", "note",
}

// String names the first field in the set.
func (f fields) String() string { return strconv.Quote(fieldWords[bits.TrailingZeros16(uint16(f))]) }

// shapes says, for each Kind, which fields it needs, which more a success needs, and which it may have.
var shapes = [...]struct{ needed, neededIfOK, optional fields }{
	Send:         {clientFields | acksField | valueField, returnField, offsetField},
	Poll:         {clientFields, returnField | recordsField, offsetField},
	LatestOffset: {clientFields, returnField | offsetField, epochField},
	FinalRead:    {clientFields &^ clientField, returnField | recordsField, 0},
	Commit:       {callField | partitionField | valueField, 0, offsetField},
	Fault:        {callField, 0, partitionField},
	Heal:         {callField, 0, 0},
}

const alwaysOptional = kindField | returnField | outcomeField | clientField | brokerField | linkField | noteField

// opParser turns lines into operations.
type opParser struct {
	*builder
	d       jx.Decoder
	op      Op
	records []Record
	quoted  []byte
	healed  bool
}

func (p *opParser) parse(text []byte, line int) error {
	p.op = Op{Return: Never, Offset: NoOffset}
	p.d.ResetBytes(text)
	var met, given fields
	var cause error
	err := p.d.ObjBytes(func(d *jx.Decoder, key []byte) error {
		i := wordIndex(fieldWords, key)
		field := fields(1) << max(i, 0)
		switch {
		case i < 0:
			cause = fmt.Errorf("unknown field %s; an operation has %s", excerpt(key), strings.Join(fieldWords, ", "))
		case met&field != 0:
			cause = fmt.Errorf("%v is given twice", field)
		case d.Next() == jx.Null:
			met |= field
			return d.Null()
		default:
			met, given = met|field, given|field
			if err := p.field(field); err != nil {
				cause = fmt.Errorf("%v %w", field, err)
			}
		}
		return cause
	})
	switch {
	case cause != nil:
		return cause
	case err != nil:
		return err
	case !atEnd(&p.d):
		return errors.New("more follows the JSON object, and each must have a line to itself")
	}
	if err := p.complete(given); err != nil {
		return err
	}
	return p.add(p.op, line)
}

func atEnd(d *jx.Decoder) bool { return d.Next() == jx.Invalid && errors.Is(d.Skip(), io.EOF) }

// complete checks that the fields make an operation, and fills in those that may be left out.
func (p *opParser) complete(given fields) error {
	op := &p.op
	if given&kindField == 0 {
		return fmt.Errorf("the operation has no %v", kindField)
	}
	shape := shapes[op.Kind]
	needed := shape.needed
	if op.Outcome == OK {
		needed |= shape.neededIfOK
	}
	if missing := needed &^ given; missing != 0 {
		return fmt.Errorf("this %v needs %v", op.Kind, missing)
	}
	if extra := given &^ (shape.needed | shape.neededIfOK | shape.optional | alwaysOptional); extra != 0 {
		return fmt.Errorf("a %v has no %v", op.Kind, extra)
	}
	switch {
	case op.Return < op.Call:
		return fmt.Errorf("the %v returns at %d, before its call at %d", op.Kind, op.Return, op.Call)
	case op.Kind.instant() && given&outcomeField != 0 && op.Outcome != OK:
		return fmt.Errorf("a %v cannot have the outcome %v; leave out one that did not happen", op.Kind, op.Outcome)
	case op.Kind == Heal && p.healed:
		return errors.New("this is a second heal; a history has one, after its last fault")
	case op.Kind == FinalRead && slices.ContainsFunc(op.Records, func(r Record) bool { return r.Offset < 0 }):
		return errors.New("a final-read needs the offset of every record")
	case op.Kind.instant():
		op.Outcome, op.Return = OK, op.Call
	case op.Kind == LatestOffset && given&epochField == 0:
		op.Epoch = NoEpoch
	}
	p.healed = p.healed || op.Kind == Heal
	return nil
}

// field parses a field's value. Its errors read on from the field's name.
func (p *opParser) field(field fields) (err error) {
	op := &p.op
	switch field {
	case kindField:
		op.Kind, err = word[Kind](&p.d, kindWords)
	case outcomeField:
		op.Outcome, err = word[Outcome](&p.d, outcomeWords)
	case linkField:
		op.Link, err = word[Link](&p.d, linkWords)
	case callField:
		op.Call, err = integer[time.Duration](&p.d, -math.MaxInt64, math.MaxInt64)
	case returnField:
		op.Return, err = integer[time.Duration](&p.d, -math.MaxInt64, math.MaxInt64)
	case offsetField:
		op.Offset, err = integer(&p.d, NoOffset, maxOffset)
	case epochField:
		op.Epoch, err = integer(&p.d, NoEpoch, math.MaxInt32)
	case brokerField:
		op.Broker, err = integer[BrokerID](&p.d, 0, math.MaxInt32)
	case clientField:
		op.Client, err = name[ClientID](p, &p.clients)
	case partitionField:
		op.Partition, err = name[Partition](p, &p.partitions)
	case valueField:
		op.Value, err = name[Value](p, &p.values)
	case acksField:
		op.Acks, err = p.acks()
	case recordsField:
		op.Records, err = p.recordList()
	case noteField:
		if op.Note, err = p.d.Str(); err != nil {
			err = errors.New("must be a string")
		}
	}
	return err
}

// maxOffset leaves room for the offset after the last.
const maxOffset Offset = math.MaxInt64 - 1

func wordIndex(words []string, text []byte) int {
	for i, w := range words {
		if string(text) == w {
			return i
		}
	}
	loose := strings.ReplaceAll(strings.ToLower(string(bytes.TrimSpace(text))), "_", "-")
	return slices.Index(words, loose)
}

func word[T ~uint8](d *jx.Decoder, words []string) (T, error) {
	text, err := d.StrBytes()
	if err != nil {
		return 0, fmt.Errorf("must be a string, one of %s", strings.Join(words, ", "))
	}
	i := wordIndex(words, text)
	if i < 0 {
		return 0, fmt.Errorf("must be one of %s, not %s", strings.Join(words, ", "), excerpt(text))
	}
	return T(i), nil
}

func integer[T ~int32 | ~int64](d *jx.Decoder, least, most T) (T, error) {
	n, ok := int64Of(d)
	if !ok {
		return 0, errors.New("must be an integer of at most 64 bits, without quotes, a fraction or an exponent")
	}
	if n < int64(least) || n > int64(most) {
		return 0, fmt.Errorf("must be from %d to %d, not %d", least, most, n)
	}
	return T(n), nil
}

// int64Of parses an integer from its text, because jx's own Int64 wraps around on some that have 20 digits.
func int64Of(d *jx.Decoder) (int64, bool) {
	text, err := d.Raw()
	if err != nil {
		return 0, false
	}
	return decimal.Parse(bytes.TrimSpace(text))
}

var errNotAName = errors.New("must be a string or an integer of at most 64 bits")

func name[T ~int32 | ~int64](p *opParser, names *namer) (T, error) {
	if p.d.Next() != jx.String {
		n, ok := int64Of(&p.d)
		if !ok {
			return 0, errNotAName
		}
		return T(names.number(n)), nil
	}
	text, err := p.d.StrBytes()
	if err != nil {
		return 0, errNotAName
	}
	if slices.ContainsFunc(text, func(c byte) bool { return c < ' ' || c > '~' || c == '"' || c == '\\' }) {
		p.quoted = strconv.AppendQuote(p.quoted[:0], string(text))
	} else {
		p.quoted = append(append(append(p.quoted[:0], '"'), text...), '"')
	}
	return T(names.text(p.quoted)), nil
}

func (p *opParser) acks() (Acks, error) {
	if kind := p.d.Next(); kind == jx.Number || kind == jx.String {
		raw, err := p.d.Raw()
		if string(raw) == `"all"` {
			return AcksAll, nil
		}
		if acks, notAcks := ParseAcks(strings.Trim(string(raw), `"`)); err == nil && notAcks == nil {
			return acks, nil
		}
	}
	return 0, errors.New(`must be 0, 1 or "all"`)
}

var errNotRecords = errors.New("must be a list of [offset, value] pairs")

func (p *opParser) recordList() ([]Record, error) {
	p.records = p.records[:0]
	list, err := p.d.ArrIter()
	if err != nil {
		return nil, errNotRecords
	}
	for list.Next() {
		r, err := p.record()
		if err != nil {
			return nil, err
		}
		p.records = append(p.records, r)
	}
	if list.Err() != nil {
		return nil, errNotRecords
	}
	return p.records, nil
}

func (p *opParser) record() (r Record, err error) {
	pair, err := p.d.ArrIter()
	if err != nil || !pair.Next() {
		return r, errNotRecords
	}
	if p.d.Next() == jx.Null {
		r.Offset, err = NoOffset, p.d.Null()
	} else {
		r.Offset, err = integer(&p.d, NoOffset, maxOffset)
	}
	if err != nil {
		return r, fmt.Errorf("%w, and an offset %w", errNotRecords, err)
	}
	if !pair.Next() {
		return r, errNotRecords
	}
	if r.Value, err = name[Value](p, &p.values); err != nil {
		return r, fmt.Errorf("%w, and a value %w", errNotRecords, err)
	}
	if pair.Next() || pair.Err() != nil {
		return r, errNotRecords
	}
	return r, nil
}
