package metalog

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kbin"

	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/internal/broker/segment/segmenttest"
	"github.com/ackcheck/ackcheck/scenario"
)

var topicID = make([]byte, 16)

func framed(kind recordType, version byte, fields ...[]byte) []byte {
	return slices.Concat(append([][]byte{{1, byte(kind), version}}, fields...)...)
}

func i32(n int32) []byte { return kbin.AppendInt32(nil, n) }

func list(ids ...int32) []byte {
	b := kbin.AppendCompactArrayLen(nil, len(ids))
	for _, id := range ids {
		b = kbin.AppendInt32(b, id)
	}
	return b
}

type tags map[byte][]byte

func changeRecord(fields tags) []byte {
	b := []byte{byte(len(fields))}
	for tag, field := range fields {
		b = append(append(b, tag, byte(len(field))), field...)
	}
	return framed(partitionChangeType, 2, i32(0), topicID, b)
}

func registration(broker int32, incarnation byte, epoch int64) []byte {
	id := [16]byte{incarnation}
	return framed(registerBrokerType, 3, i32(broker), []byte{0}, id[:], kbin.AppendInt64(nil, epoch))
}

func TestViewTellsEveryChange(t *testing.T) {
	dir := t.TempDir()
	var told []string
	v := Follow([]string{dir}, []scenario.Topic{{Name: "first", Partitions: 2}, {Name: "events", Partitions: 1}}, Hooks{
		Changed: func(p history.Partition, s cluster.PartitionState) {
			told = append(told, fmt.Sprintf("p%d %v leader %d@%d %s/%s %s", p, s.Replicas, s.Leader, s.Epoch, s.ISR, s.ELR, s.Election))
		},
		Unclean: func(b history.BrokerID) { told = append(told, fmt.Sprint("unclean ", b)) },
	})
	write := func(records ...[]byte) []string {
		told = nil
		segmenttest.Append(t, filepath.Join(dir, "__cluster_metadata-0"), segmenttest.Batch(0, 1, records...))
		require.NoError(t, v.Poll())
		return told
	}
	name := kbin.AppendCompactString(nil, "events")

	assert.Empty(t, write(registration(1, 1, 10), registration(2, 2, 11), registration(3, 3, 12), framed(20, 0),
		framed(featureLevelType, 0, kbin.AppendCompactString(nil, ELRFeature), []byte{0, 1})))
	assert.True(t, v.ELR())
	assert.Equal(t, []string{"p2 [1 2 3] leader 1@0 1,2,3/none "}, write(framed(topicType, 0, name, topicID),
		framed(partitionType, 2, i32(0), topicID, list(1, 2, 3), list(1, 2, 3), list(), list(), i32(1), i32(0))))
	assert.Equal(t, []string{"p2 [2 1 3] leader 2@1 1,2,3/none preferred"}, write(changeRecord(tags{replicasTag: list(2, 1, 3), leaderTag: i32(2)})))
	assert.Equal(t, []string{"p2 [2 1 3] leader 1@2 1/2 clean"}, write(changeRecord(tags{leaderTag: i32(1), isrTag: list(1), elrTag: list(2)})))
	offline := changeRecord(tags{leaderTag: i32(-1), isrTag: list(), elrTag: list(2), lastKnownTag: list(1)})
	assert.Equal(t, []string{"p2 [2 1 3] leader 0@3 none/2 "}, write(offline))

	elect := func(b int32) []byte { return changeRecord(tags{leaderTag: i32(b), isrTag: list(b), elrTag: list()}) }
	assert.Equal(t, []string{"p2 [2 1 3] leader 2@4 2/none elr"}, write(elect(2)))
	write(offline)
	assert.Equal(t, []string{"p2 [2 1 3] leader 1@6 1/none unclean"}, write(elect(1)), "the ELR still had a member")
	write(offline)
	v.Claim([16]byte{4}, -1)
	assert.Equal(t, []string{"unclean 2", "p2 [2 1 3] leader 1@8 1/none last-known-leader"}, write(elect(1), registration(2, 4, 20)))

	v.Claim([16]byte{5}, 12)
	assert.Empty(t, write(registration(3, 5, 21)), "it knew its last epoch")
	assert.Empty(t, write(registration(2, 4, 20)), "the same process registered twice")
	write(offline)
	assert.Equal(t, []string{"p2 [2 1 3] leader 0@9 none/none "}, write(framed(clearELRType, 0, name)))
}

func TestUnreadableRecordsAreErrors(t *testing.T) {
	_, _, err := decode(framed(partitionChangeType, 3))
	require.ErrorContains(t, err, "version 3 of metadata record type 5")
	whole := changeRecord(tags{isrTag: list(1, 2)})
	for n := 3; n < len(whole); n++ {
		_, _, err = decode(whole[:n])
		require.ErrorContains(t, err, "cut short")
	}
}

func TestViewFollowsTheMajority(t *testing.T) {
	dirs := []string{t.TempDir(), t.TempDir(), t.TempDir()}
	v := Follow(dirs, []scenario.Topic{{Name: "events", Partitions: 1}}, Hooks{Changed: func(history.Partition, cluster.PartitionState) {}})
	store := func(batch []byte, members ...int) history.BrokerID {
		for _, m := range members {
			segmenttest.Append(t, filepath.Join(dirs[m], "__cluster_metadata-0"), batch)
		}
		require.NoError(t, v.Poll())
		return v.Partition(0).Leader
	}
	created := segmenttest.Batch(0, 1, framed(topicType, 0, kbin.AppendCompactString(nil, "events"), topicID),
		framed(partitionType, 0, i32(0), topicID, list(1, 2, 3), list(1, 2, 3), list(), list(), i32(1), i32(0)))
	moved := segmenttest.Batch(2, 1, changeRecord(tags{leaderTag: i32(2)}))
	assert.EqualValues(t, 1, store(created, 0, 1, 2))
	assert.EqualValues(t, 1, store(moved, 0), "one member decides nothing")
	assert.EqualValues(t, 2, store(moved, 1))

	require.NoError(t, os.RemoveAll(dirs[1]))
	store(created, 1)
	assert.EqualValues(t, 1, store(segmenttest.Batch(2, 2, changeRecord(tags{isrTag: list(1, 3)})), 1, 2), "a wiped member lets the quorum forget")
}
