// Package raftlog puts hashicorp/raft, over its own network transport, under ackcheck's nemesis.
package raftlog

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"

	"github.com/ackcheck/ackcheck/cluster/bubble"
	"github.com/ackcheck/ackcheck/history"
)

// Start starts a server whose transport has that MaxRPCsInFlight, and whose store calls sync after each change.
func Start(host *bubble.Host, inFlight int, sync func(*bubble.File) error) (bubble.Server, error) {
	const port = 7000
	config, members := raft.DefaultConfig(), raft.Configuration{}
	config.LocalID = raft.ServerID(fmt.Sprint(host.ID()))
	config.Logger = hclog.New(&hclog.LoggerOptions{Output: host.Log(), DisableTime: true})
	// Faults are scaled to a session of 9 s, which is about as long as a failover can take with these.
	config.HeartbeatTimeout, config.ElectionTimeout = 3*time.Second, 3*time.Second
	config.LeaderLeaseTimeout, config.CommitTimeout = 3*time.Second, time.Second
	for id := 1; id <= host.Servers(); id++ {
		members.Servers = append(members.Servers, raft.Server{ID: raft.ServerID(fmt.Sprint(id)), Address: raft.ServerAddress(host.Address(id, port))})
	}
	listener, err := host.Listen(port)
	if err != nil {
		return nil, err
	}
	transport := raft.NewNetworkTransportWithConfig(&raft.NetworkTransportConfig{
		Stream: stream{listener, host}, Logger: config.Logger, MaxPool: 3, MaxRPCsInFlight: inFlight, Timeout: 10 * time.Second,
	})
	disk, snapshots := &store{raft.NewInmemStore(), host.Disk().Open("raft"), sync}, raft.NewDiscardSnapshotStore()
	// Every life begins from the same first state, and the file holds what has changed since.
	if err := errors.Join(raft.BootstrapCluster(config, disk.InmemStore, disk.InmemStore, snapshots, transport, members), disk.load()); err != nil {
		return nil, err
	}
	node, err := raft.NewRaft(config, &machine{}, disk, disk, snapshots, transport)
	if err == nil {
		node.RegisterObserver(raft.NewObserver(nil, false, func(o *raft.Observation) bool {
			if o.Data == raft.Leader {
				host.ReportLeader(0, history.LeaderEpoch(node.CurrentTerm()))
			}
			return false
		}))
	}
	return server{node}, err
}

type stream struct {
	net.Listener
	host *bubble.Host
}

func (s stream) Dial(to raft.ServerAddress, timeout time.Duration) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	return s.host.Dial(ctx, "tcp", string(to))
}

type server struct{ raft *raft.Raft }

func (s server) Close() error { return s.raft.Shutdown().Error() }

func (s server) Append(_ context.Context, _ history.Partition, v history.Value) (history.Offset, error) {
	log, err := s.apply(binary.BigEndian.AppendUint64(nil, uint64(v)))
	return history.Offset(len(log) - 1), err
}

// Read goes through the log too, as an empty command, so that it is never stale.
func (s server) Read(_ context.Context, _ history.Partition, from history.Offset) ([]history.Record, error) {
	log, err := s.apply(nil)
	return log[min(int(from), len(log)):], err
}

func (s server) apply(command []byte) ([]history.Record, error) {
	future := s.raft.Apply(command, 5*time.Second)
	if errors.Is(future.Error(), raft.ErrNotLeader) {
		return nil, bubble.ErrNotLeader
	}
	log, _ := future.Response().([]history.Record)
	return log, future.Error()
}

// machine is the replicated state, and answers each command with all of it. No run is long enough for a snapshot.
type machine struct{ log []history.Record }

func (*machine) Snapshot() (raft.FSMSnapshot, error) { return nil, errors.ErrUnsupported }
func (*machine) Restore(io.ReadCloser) error         { return errors.ErrUnsupported }

func (m *machine) Apply(entry *raft.Log) any {
	if len(entry.Data) > 0 {
		m.log = append(m.log, history.Record{Offset: history.Offset(len(m.log)), Value: history.Value(binary.BigEndian.Uint64(entry.Data))})
	}
	return m.log
}

// store is raft's store in memory, behind a file with a line for each change.
type store struct {
	*raft.InmemStore
	file *bubble.File
	sync func(*bubble.File) error
}

type change struct {
	Logs             []*raft.Log
	Key, Value       []byte
	Number, From, To uint64
}

func (s *store) StoreLog(log *raft.Log) error         { return s.StoreLogs([]*raft.Log{log}) }
func (s *store) StoreLogs(logs []*raft.Log) error     { return s.save(change{Logs: logs}) }
func (s *store) DeleteRange(from, to uint64) error    { return s.save(change{From: from, To: to}) }
func (s *store) Set(key, value []byte) error          { return s.save(change{Key: key, Value: value}) }
func (s *store) SetUint64(key []byte, n uint64) error { return s.save(change{Key: key, Number: n}) }

func (s *store) save(c change) error {
	err := json.NewEncoder(s.file).Encode(c)
	return errors.Join(err, s.sync(s.file), s.apply(c))
}

func (s *store) apply(c change) error {
	switch {
	case c.Key != nil:
		return errors.Join(s.InmemStore.Set(c.Key, c.Value), s.InmemStore.SetUint64(c.Key, c.Number))
	case c.To > 0:
		return s.InmemStore.DeleteRange(c.From, c.To)
	}
	return s.InmemStore.StoreLogs(c.Logs)
}

// load drops a line that a power loss has torn, and syncs what a kill has left unsynced.
func (s *store) load() (err error) {
	data := s.file.Bytes()
	data = data[:bytes.LastIndexByte(data, '\n')+1]
	for line := range bytes.Lines(data) {
		var c change
		err = errors.Join(err, json.Unmarshal(line, &c))
		err = errors.Join(err, s.apply(c))
	}
	return errors.Join(err, s.file.Truncate(int64(len(data))), s.file.Sync())
}
