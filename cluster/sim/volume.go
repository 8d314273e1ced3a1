package sim

import (
	"slices"

	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/scenario"
)

// VolumeID names one of a server's data disks, from 1 to 63. A disk that is replaced gets a new one.
type VolumeID uint8

// Volume is a data disk of a server that has several, by scenario.Settings.LogDirs.
// Volumes only say where a partition is. Its files are on the one Disk as ever.
type Volume struct {
	ID     VolumeID
	Failed bool
	// An operator's change takes effect at the next start.
	replace, drop bool
}

// volumes is a server's data disks, and the one that holds each partition.
type volumes struct {
	list   []Volume
	placed []VolumeID
	lastID VolumeID
}

func newVolumes(s *scenario.Settings) *volumes {
	v := &volumes{list: make([]Volume, s.LogDirs), placed: make([]VolumeID, s.PartitionCount())}
	v.renew()
	return v
}

func (v *volumes) fresh() Volume {
	v.lastID = v.lastID%63 + 1
	return Volume{ID: v.lastID}
}

// renew replaces every disk.
func (v *volumes) renew() {
	for i := range v.list {
		v.list[i] = v.fresh()
	}
	clear(v.placed)
}

// holding returns the disk of a partition, or else the first.
func (v *volumes) holding(p history.Partition) *Volume {
	return &v.list[max(0, slices.IndexFunc(v.list, func(disk Volume) bool { return disk.ID == v.placed[p] }))]
}

// lost reports whether the disk that a partition was on has failed or gone.
func (v *volumes) lost(p history.Partition) bool {
	disk := v.holding(p)
	return v.placed[p] != 0 && (disk.ID != v.placed[p] || disk.Failed)
}

// maintain carries out the operator's changes. The last disk cannot be dropped, so it is replaced.
func (v *volumes) maintain() {
	for i := len(v.list) - 1; i >= 0; i-- {
		if disk := v.list[i]; disk.drop && len(v.list) > 1 {
			v.list = slices.Delete(v.list, i, i+1)
		} else if disk.drop || disk.replace {
			v.list[i] = v.fresh()
		}
	}
}

// Volumes returns the server's data disks, or nil if it has just the one Disk. The
// caller must not change them. A Command tells a running server when one fails.
func (e *Env[M]) Volumes() []Volume {
	if e.volumes == nil {
		return nil
	}
	return e.volumes.list
}

// Placement returns the volume that a partition was put on, or 0, for the server to read and change.
func (e *Env[M]) Placement(p history.Partition) *VolumeID { return &e.volumes.placed[p] }

// failDisk fails the disk that holds a partition, and tells the server.
func (e *Env[M]) failDisk(a *cluster.Action) {
	e.volumes.holding(a.Partition).Failed = true
	e.command(Command, *a)
	e.world.reportLogs(e)
}

// mendDisk restarts a server cleanly, with its failed disks replaced or dropped.
func (e *Env[M]) mendDisk(a *cluster.Action) {
	for i := range e.volumes.list {
		if disk := &e.volumes.list[i]; disk.Failed {
			disk.replace, disk.drop = true, a.DropDir
			e.command(Shutdown, *a)
		}
	}
}
