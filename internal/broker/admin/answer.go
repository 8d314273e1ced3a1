package admin

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

var errUnanswered = errors.New("the broker left the topic out of its answer")

// Refusal returns the first error in a response, with the broker's own words.
func Refusal(response kmsg.Response) error {
	var first error
	note := func(code int16, message *string) {
		err := kerr.ErrorForCode(code)
		if err != nil && message != nil {
			err = fmt.Errorf("%w (%.300q)", err, *message)
		}
		first = cmp.Or(first, err)
	}
	switch r := response.(type) {
	case *kmsg.CreateTopicsResponse:
		if len(r.Topics) != 1 {
			return errUnanswered
		}
		note(r.Topics[0].ErrorCode, r.Topics[0].ErrorMessage)
	case *kmsg.DeleteTopicsResponse:
		if len(r.Topics) != 1 {
			return errUnanswered
		}
		note(r.Topics[0].ErrorCode, r.Topics[0].ErrorMessage)
	case *kmsg.AlterPartitionAssignmentsResponse:
		note(r.ErrorCode, r.ErrorMessage)
		for _, t := range r.Topics {
			for _, p := range t.Partitions {
				note(p.ErrorCode, p.ErrorMessage)
			}
		}
	case *kmsg.ElectLeadersResponse:
		note(r.ErrorCode, nil)
		for _, t := range r.Topics {
			for _, p := range t.Partitions {
				note(p.ErrorCode, p.ErrorMessage)
			}
		}
	case *kmsg.IncrementalAlterConfigsResponse:
		for _, resource := range r.Resources {
			note(resource.ErrorCode, resource.ErrorMessage)
		}
	case *kmsg.DescribeConfigsResponse:
		for _, resource := range r.Resources {
			note(resource.ErrorCode, resource.ErrorMessage)
		}
	default:
		return fmt.Errorf("a %T is not the answer to an operator's request", response)
	}
	return first
}

// Configs returns the settings that have a value, by name.
func Configs(response *kmsg.DescribeConfigsResponse) (map[string]string, error) {
	values := map[string]string{}
	for _, resource := range response.Resources {
		for _, config := range resource.Configs {
			if config.Value != nil {
				values[config.Name] = *config.Value
			}
		}
	}
	return values, Refusal(response)
}
