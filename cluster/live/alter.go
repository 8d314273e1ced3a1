package live

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/ackcheck/ackcheck/cluster"
	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/internal/broker/client"
	"github.com/ackcheck/ackcheck/scenario"
)

// This file is the operator's commands that change settings.

type resource = kmsg.IncrementalAlterConfigsRequestResource

func configOf(kind kmsg.ConfigResourceType, of, name, value string) resource {
	return resource{ResourceType: kind, ResourceName: of, Configs: []kmsg.IncrementalAlterConfigsRequestResourceConfig{{Name: name, Value: &value}}}
}

func (o *operator) alter(ctx context.Context, resources []resource) error {
	request := kmsg.NewPtrIncrementalAlterConfigsRequest()
	request.Resources = resources
	response, err := client.Ask[*kmsg.IncrementalAlterConfigsResponse](ctx, o.controller, o.cluster.leadingController(), request)
	if err != nil {
		return err
	}
	for _, r := range response.Resources {
		err = errors.Join(err, answer(r.ErrorCode, r.ErrorMessage))
	}
	return err
}

func (o *operator) prepareSet(a cluster.Action) (command, error) {
	var config scenario.TopicConfig
	if err := config.Set(a.Setting.Name, a.Setting.Value); err != nil {
		return nil, err
	}
	c := o.cluster
	settings := listSettings(config, c.scale)
	s := settings[slices.IndexFunc(settings, func(s scenario.Setting) bool { return a.Setting.Is(s.Name) })]
	topic, index := c.settings.Locate(a.Partition)
	resources := []resource{configOf(kmsg.ConfigResourceTypeTopic, topic.Name, s.Name, s.Value)}
	if a.ClusterWide {
		// Every topic was created with a value of its own, so those that inherit in the scenario are set along with it.
		resources = []resource{configOf(kmsg.ConfigResourceTypeBroker, "", s.Name, s.Value)}
		for _, t := range c.settings.Topics {
			if !o.ownMinISR[t.Name] && !slices.ContainsFunc(t.Overrides, scenario.Setting.IsMinISR) {
				resources = append(resources, configOf(kmsg.ConfigResourceTypeTopic, t.Name, s.Name, s.Value))
			}
		}
	} else if s.IsMinISR() {
		o.ownMinISR[topic.Name] = true
	}
	return func(ctx context.Context) error {
		err := o.alter(ctx, resources)
		if err == nil && config.FlushMessages > 0 {
			c.events.fail(o.setFlushMessages(a.Partition-history.Partition(index), topic.Partitions, config.FlushMessages))
		}
		return err
	}, nil
}

func (o *operator) setFlushMessages(first history.Partition, count, flushMessages int) error {
	var err error
	for _, n := range o.cluster.nodes {
		for p, replica := range n.replicas {
			if p >= first && int(p-first) < count {
				err = errors.Join(err, replica.SetFlushMessages(flushMessages, time.Now()))
			}
		}
	}
	return err
}
