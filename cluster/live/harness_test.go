//go:build kafka

package live_test

import (
	"fmt"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/cluster/live"
	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/scenario"
)

// The clients of every test cluster.
const (
	acksAll history.ClientID = iota
	acksLeader
	acksNone
	consumer
)

var clients = []cluster.Client{
	{Producer: true, Acks: history.AcksAll}, {Producer: true, Acks: history.AcksLeader}, {Producer: true, Acks: history.AcksNone}, {},
}

var backend = sync.OnceValues(func() (*live.Backend, error) { return live.New(live.Options{}) })

// rig drives partition 0 of a real cluster by hand, and remembers its events.
type rig struct {
	cluster.Cluster
	t         *testing.T
	ids       int
	results   map[int]cluster.Result
	committed map[history.Value]bool
	unclean   []history.BrokerID
	logs      map[history.BrokerID][]history.Value
}

func open(t *testing.T, adjust func(*scenario.Settings)) *rig {
	t.Helper()
	b, err := backend()
	require.NoError(t, err, "tests tagged kafka need KAFKA_HOME")
	s := &scenario.Scenario{Settings: scenario.DefaultSettings()}
	s.Settings.MinISR = 2
	adjust(&s.Settings)
	began, artifacts := time.Now(), t.ArtifactDir()
	c, err := b.Open(t.Context(), cluster.Setup{Scenario: s, Clients: clients, WatchLogs: true, ArtifactDir: artifacts})
	require.NoError(t, err)
	t.Logf("%s was up in %v", b.Traits().Name, time.Since(began).Round(100*time.Millisecond))
	t.Cleanup(func() {
		require.NoError(t, c.Close())
		log, err := os.ReadFile(artifacts + "/broker-1.log")
		require.NoError(t, err)
		require.Contains(t, string(log), "Kafka Server started")
	})
	return &rig{Cluster: c, t: t, results: map[int]cluster.Result{}, committed: map[history.Value]bool{}, logs: map[history.BrokerID][]history.Value{}}
}

func values(records []history.Record) []history.Value {
	all := []history.Value{}
	for _, r := range records {
		all = append(all, r.Value)
	}
	return all
}

func (r *rig) state() *cluster.PartitionState { return r.Partition(0) }

// step takes one event, and reports false once the time has come.
func (r *rig) step(by time.Duration) bool {
	r.t.Helper()
	e, err := r.Next(by)
	require.NoError(r.t, err)
	if e == nil {
		return false
	}
	switch e.Kind {
	case cluster.Completed:
		r.results[e.Result.ID] = e.Result
	case cluster.Committed:
		r.committed[e.Record.Value] = true
	case cluster.RegisteredUnclean:
		r.unclean = append(r.unclean, e.Broker)
		r.logf("broker %d registers unclean", e.Broker)
	case cluster.LogChanged:
		r.logs[e.Broker] = values(e.Log)
	case cluster.PartitionChanged:
		s := r.Partition(e.Partition)
		r.logf("partition %d: leader %d (%s) epoch %d, ISR %v, ELR %v", e.Partition, s.Leader, s.Election, s.Epoch, s.ISR, s.ELR)
	}
	return true
}

func (r *rig) logf(format string, args ...any) {
	r.t.Helper()
	r.t.Logf("%6.1fs %s", r.Now().Seconds(), fmt.Sprintf(format, args...))
}

func (r *rig) sleep(d time.Duration) {
	r.t.Helper()
	for by, more := r.Now()+d, true; more; {
		more = r.step(by)
	}
}

func (r *rig) await(what string, holds func() bool) {
	r.t.Helper()
	for deadline := r.Now() + 4*time.Minute; !holds(); r.step(r.Now() + 100*time.Millisecond) {
		require.Less(r.t, r.Now(), deadline, "waiting for %s", what)
	}
}

func (r *rig) awaitState(leader history.BrokerID, isr, elr scenario.Nodes) {
	r.t.Helper()
	r.await(fmt.Sprintf("leader %d, ISR %v, ELR %v", leader, isr, elr), func() bool {
		s := r.state()
		return s.Leader == leader && s.ISR == isr && s.ELR == elr
	})
}

func (r *rig) apply(a cluster.Action) cluster.Action {
	r.t.Helper()
	r.ids++
	a.ID = r.ids
	r.logf("%s %v", a.Do, a.Target)
	require.NoError(r.t, r.Apply(a))
	return a
}

func (r *rig) do(action scenario.Action, b history.BrokerID) cluster.Action {
	r.t.Helper()
	return r.apply(cluster.Action{Do: action, Target: scenario.Brokers(b)})
}

func (r *rig) cure(a cluster.Action) {
	r.t.Helper()
	r.logf("cure of %s %v", a.Do, a.Target)
	require.NoError(r.t, r.Cure(a))
}

func (r *rig) submit(request cluster.Request) int {
	r.ids++
	request.ID = r.ids
	r.Submit(request)
	return request.ID
}

func (r *rig) result(id int) cluster.Result {
	r.t.Helper()
	r.await("an outcome", func() bool { _, done := r.results[id]; return done })
	return r.results[id]
}

func (r *rig) send(client history.ClientID, v history.Value) cluster.Result {
	r.t.Helper()
	return r.result(r.submit(cluster.Request{Kind: history.Send, Client: client, Value: v}))
}

func (r *rig) mustSend(client history.ClientID, v history.Value) {
	r.t.Helper()
	result := r.send(client, v)
	require.Equal(r.t, history.OK, result.Outcome, result.Error)
}

func (r *rig) finalRead(from history.BrokerID) []history.Value {
	r.t.Helper()
	var result cluster.Result
	r.await("a final read", func() bool {
		result = r.result(r.submit(cluster.Request{Kind: history.FinalRead, Client: consumer, Broker: from}))
		return result.Outcome == history.OK
	})
	return values(result.Records)
}
