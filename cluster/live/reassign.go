package live

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/internal/broker/admin"
	"github.com/ackcheck/ackcheck/scenario"
)

// This file is the operator's commands that move replicas.

// putFirst does nothing for a broker that a reassignment has left without a replica.
func (o *operator) putFirst(ctx context.Context, p history.Partition, first history.BrokerID) error {
	replicas := o.cluster.view.Partition(p).Replicas
	i := slices.Index(replicas, first)
	if i < 0 {
		return nil
	}
	if err := o.assign(ctx, p, wireIDs(slices.Concat(replicas[i:i+1], replicas[:i], replicas[i+1:]))); err != nil {
		return err
	}
	return o.elect(ctx, p, admin.Preferred)
}

func (o *operator) reassign(ctx context.Context, a *cluster.Action) error {
	target := a.Replicas.IDs()
	if a.Throttle > 0 || o.throttled {
		if err := o.throttle(ctx, a, scenario.Brokers(target...)); err != nil {
			return err
		}
	}
	if len(target) == 0 {
		return nil
	}
	return o.assign(ctx, a.Partition, wireIDs(target))
}

// throttle limits the brokers that are about to be added, as kafka-reassign-partitions does.
func (o *operator) throttle(ctx context.Context, a *cluster.Action, target scenario.Nodes) error {
	o.throttled = true
	state := o.cluster.view.Partition(a.Partition)
	topic, index := o.cluster.settings.Locate(a.Partition)
	rate := int64(math.MaxInt64)
	if a.Throttle > 0 {
		rate = int64(a.Throttle) * int64(o.cluster.scale)
	}
	var changes []admin.Change
	var replicas []string
	for b := range ((target&^scenario.Brokers(state.Replicas...) | state.Adding) & scenario.FirstBrokers(len(o.cluster.brokers))).IDs() {
		replicas = append(replicas, fmt.Sprint(index, ":", b))
		changes = append(changes, admin.SetOnBroker(fmt.Sprint(b), "follower.replication.throttled.rate", fmt.Sprint(rate)))
	}
	list := admin.SetOnTopic(topic.Name, "follower.replication.throttled.replicas", strings.Join(replicas, ","))
	return o.ask(ctx, admin.AlterConfigs(append(changes, list)))
}

// assign cancels a reassignment if it is given no replicas.
func (o *operator) assign(ctx context.Context, p history.Partition, replicas []int32) error {
	topic, index := o.cluster.settings.Locate(p)
	return o.ask(ctx, admin.Reassign(topic.Name, index, replicas))
}
