package serve

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strings"

	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/internal/cluster/relay"
)

// Told is what a client library told its application about one record.
type Told struct {
	Succeeded bool
	Value     string
	// Partition and Offset are -1 if the library gave none.
	Partition int32
	Offset    int64
	Topic     string
}

// Tell hands the second witness a record's outcome. It is safe for concurrent use.
func (s *Stage) Tell(t Told) {
	p, _ := s.ledger.Locate(cmp.Or(t.Topic, s.Topic), t.Partition)
	s.ledger.Told(relay.Claim{Succeeded: t.Succeeded, Text: t.Value, Partition: p, Offset: history.Offset(t.Offset)})
}

const sendEvent = "producer_send_"

// Hear takes a line of a program's output, and reports whether it is VerifiableProducer's about records.
func (s *Stage) Hear(line []byte) bool {
	heard := false
	for bytes.Contains(line, []byte(sendEvent)) { // Threads can run their lines together.
		if line, heard = s.hearFirst(line); !heard {
			s.ledger.Trouble(`a line of the program's names producer_send_success or producer_send_error, and is not JSON with that "name" and a "value"`)
		}
	}
	return heard
}

func (s *Stage) hearFirst(line []byte) (rest []byte, heard bool) {
	event := struct {
		Name, Topic string
		Value       json.RawMessage
		Partition   int32
		Offset      int64
	}{Partition: -1, Offset: -1}
	line = line[max(bytes.IndexByte(line, '{'), 0):] // A logger may have put something first.
	decoder := json.NewDecoder(bytes.NewReader(line))
	err := decoder.Decode(&event)
	outcome, _ := strings.CutPrefix(event.Name, sendEvent)
	if err != nil || outcome != "success" && outcome != "error" || event.Value == nil {
		return nil, false
	}
	var value string
	if json.Unmarshal(event.Value, &value) != nil {
		value = string(event.Value) // It is a bare number.
	}
	s.Tell(Told{outcome == "success", value, event.Partition, event.Offset, event.Topic})
	return line[decoder.InputOffset():], true
}
