package bubble_test

import (
	"context"
	"encoding/binary"
	"fmt"

	"github.com/ackcheck/ackcheck"
	"github.com/ackcheck/ackcheck/cluster/bubble"
	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/scenario"
)

// solo keeps the only copy of the log on server 1, as 8 bytes a record.
type solo struct {
	host *bubble.Host
	// turn is its lock. A mutex that is held during a sync would stop the clock.
	turn chan struct{}
	sync func(*bubble.File) error
}

func newSolo(host *bubble.Host, sync func(*bubble.File) error) (*solo, error) {
	file := host.Disk().Open("log")
	return &solo{host, make(chan struct{}, 1), sync}, file.Truncate(file.Size() / 8 * 8)
}

func (s *solo) Close() error { return nil }

func (s *solo) Append(_ context.Context, _ history.Partition, v history.Value) (history.Offset, error) {
	if s.host.ID() != 1 {
		return 0, bubble.ErrNotLeader
	}
	s.turn <- struct{}{}
	defer func() { <-s.turn }()
	file := s.host.Disk().Open("log")
	if err := binary.Write(file, binary.BigEndian, int64(v)); err != nil {
		return 0, err
	}
	return history.Offset(file.Size()/8 - 1), s.sync(file)
}

func (s *solo) Read(_ context.Context, p history.Partition, from history.Offset) ([]history.Record, error) {
	if s.host.ID() != 1 {
		return nil, bubble.ErrNotLeader
	}
	log := records(s.host.Disk(), p)
	return log[min(int(from), len(log)):], s.sync(s.host.Disk().Open("log"))
}

func records(disk *bubble.Disk, _ history.Partition) (log []history.Record) {
	for data := disk.Open("log").Bytes(); len(data) >= 8; data = data[8:] {
		log = append(log, history.Record{Offset: history.Offset(len(log)), Value: history.Value(binary.BigEndian.Uint64(data))})
	}
	return log
}

func ExampleNew() {
	s, _ := scenario.Parse("", []byte("version: 1\nsteps: [{send: a}, {power-loss: 1}]"))
	for _, sync := range []func(*bubble.File) error{(*bubble.File).Sync, func(*bubble.File) error { return nil }} {
		backend := bubble.New(bubble.System{Start: func(host *bubble.Host) (bubble.Server, error) { return newSolo(host, sync) }})
		run, _ := ackcheck.Run(context.Background(), backend, s, ackcheck.Options{})
		fmt.Println(run.Report.Lost, "lost")
	}
	// Output:
	// 0 lost
	// 1 lost
}
