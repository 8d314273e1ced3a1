package model_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ackcheck/ackcheck"
	"github.com/ackcheck/ackcheck/model"
	"github.com/ackcheck/ackcheck/scenario"
)

// The stories that users read are under scenarios/. These are the protocol's finer points.
func TestProtocol(t *testing.T) {
	for name, text := range map[string]string{
		"an idle leader never drops a silent follower": `
steps:
  - {send: a}
  - {cut: 3, from: brokers, after: 2s}
  - {wait: online, after: 3 lag, expect: {isr: [1, 2, 3]}}`,

		"a leader cut from the controller cannot shrink, so it cannot commit": `
settings: {delivery.timeout.ms: 60000, broker.session.timeout.ms: 600000}
steps:
  - {send: a}
  - isolate: 1
  - {send: b, expect: {outcome: info, error: REQUEST_TIMED_OUT, leader: 1}}`,

		"a deposed leader goes on acknowledging": `
settings: {acks: 1}
steps:
  - {send: a}
  - {cut: 1, from: controller, after: 1s}
  - {send: b, when: new-leader, after: 1 lag, expect: {outcome: ok, leader: 2}}
expect: {lost: [b], kept: [a]}`,

		"an ISR keeps its second member after an ELR election": `
settings: {min.insync.replicas: 2}
steps:
  - {send: a}
  - {pause: [1, 2, 3], until: offline}
  - {wait: offline}
  - {wait: isr-full}`,

		"a fast restart cannot keep its place in the ISR": `
steps:
  - {send: a}
  - {kill: 3, for: 1ms}
  - wait: {isr: [1, 2]}
  - wait: isr-full`,

		"without ELR the last member stays in the ISR": `
elr: false
steps:
  - {send: a}
  - stop: [2, 3]
  - {kill: 1, when: {isr: [1]}}
  - {wait: offline, expect: {isr: [1], elr: []}}`,

		"a clean restart keeps a broker in the ELR": `
settings: {min.insync.replicas: 2}
steps:
  - {send: a}
  - {stop: 3}
  - {stop: 2, when: {isr: [1, 2]}}
  - {wipe: 1, when: {isr: [1]}}
  - {start: 2, when: offline}
  - wait: {leader: 2}
expect: {kept: [a]}`,

		"changing min ISR empties the ELR": `
settings: {min.insync.replicas: 3}
steps:
  - {send: a}
  - pause: 3
  - {set: {min.insync.replicas: 2}, when: {elr: [3]}}
  - wait: {elr: []}`,

		"unclean election switched on later waits for the sweep": `
steps:
  - {send: a}
  - stop: [2, 3]
  - {kill: 1, when: {isr: [1]}}
  - {start: 2, when: offline}
  - {set: {unclean.leader.election.enable: true}, after: 30s}
  - {wait: offline, after: 2m, expect: {leader: none}}
  - wait: {leader: 2}`,

		"leadership goes back to the preferred replica": `
steps:
  - {send: a}
  - {stop: 1, for: 5s}
  - wait: {leader: 2}
  - wait: {leader: 1}`,

		"a power loss drops what is unflushed": `
rf: 1
steps: [{send: a}, {send: b, after: 31s}, {power-loss: 1}]
expect: {lost: [b], kept: [a]}`,

		"flush.messages=1 leaves nothing unflushed": `
rf: 1
settings: {flush.messages: 1}
steps: [{send: a}, {power-loss: 1}]
expect: {kept: [a]}`,

		"a retry without idempotence is stored twice": `
settings: {enable.idempotence: false}
steps:
  - {send: a}
  - {cut: 1, from: clients, direction: out, for: 2s}
  - {send: b}
  - read: [a, b, b]`,

		"a retry with idempotence is stored once": `
steps:
  - {send: a}
  - {cut: 1, from: clients, direction: out, for: 2s}
  - {send: b}
  - read: [a, b]`,

		"a refusal does not cancel an earlier unknown attempt": `
settings: {min.insync.replicas: 2}
steps:
  - {send: a}
  - pause: [2, 3]
  - {send: b, expect: {outcome: info, error: NOT_ENOUGH_REPLICAS}}
expect: {kept: [a, b]}`,
	} {
		t.Run(name, func(t *testing.T) {
			s, err := scenario.Parse("case", []byte("version: 1"+text))
			require.NoError(t, err)
			run, err := ackcheck.Run(t.Context(), model.Kafka(), s, ackcheck.Options{Story: true})
			require.NoError(t, err)
			story := strings.Join(run.Story.Lines, "\n")
			assert.Empty(t, append(run.Unmet, run.Doubts...), story)
			assert.Empty(t, run.Violations, story)
			assert.Empty(t, run.Crash)
		})
	}
}

func ExampleBugs() {
	bug := model.Bugs()[0]
	fmt.Printf("%s (%s): %s\n", bug.Name, bug.Source, bug.About)
	// Output: truncate-to-hw (KIP-101): a follower cuts its log to its own high watermark
}
