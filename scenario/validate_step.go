package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
)

// maxPercent keeps a multiple of any timeout far from overflow.
const maxPercent = 999_999

var errorName = regexp.MustCompile(`^[A-Z][A-Z0-9_]{0,99}$`)

// check reports what is wrong with the step taken alone.
func (s *Step) check(settings *Settings) error {
	row := s.Do.row()
	if row == &noAction {
		return unknown("action", string(s.Do), actions)
	}
	if n := settings.PartitionCount(); s.Partition < 0 || int(s.Partition) >= n {
		return fmt.Errorf("there is no partition %d; the last is %d", s.Partition, n-1)
	}
	if key := s.strayKey(row.keys()); key != "" {
		return fmt.Errorf("%s does not take %s", s.Do, key)
	}
	config, brokers := &settings.Config, settings.BrokerCount()
	return cmp.Or(
		s.Target.check("pick", settings), s.Peer.check("from-pick", settings), s.checkAim(settings), row.checkOwn(s, settings),
		s.When.check(brokers), s.Until.check(brokers), s.Expect.check(brokers),
		s.After.check("after", config), s.Within.check("within", config),
		s.Delay.check("delay", config), s.For.check("for", config))
}

func (s *Step) checkAim(settings *Settings) error {
	switch both := settings.fixedNodes(s.Target) & settings.fixedNodes(s.Peer); {
	case s.Do == Act && s.Target == Target{}:
		return errors.New(`act needs "on", such as 2 or leader`)
	case s.Do.IsFault() && s.Target == Target{}:
		return fmt.Errorf("%s needs a target, such as 2 or leader", s.Do)
	case s.Target.Nodes&Clients != 0 && s.Do.IsFault() && !s.Do.OnNetwork():
		return fmt.Errorf("only a network fault can target the clients, and %s is not one", s.Do)
	case both != 0:
		return fmt.Errorf("%s is on both sides of the fault", both)
	case s.Direction != BothWays && !slices.Contains(directions, s.Direction):
		return unknown("direction", string(s.Direction), directions)
	case s.Traffic != AllTraffic && !slices.Contains(traffics, s.Traffic):
		return unknown("traffic", string(s.Traffic), traffics)
	}
	return nil
}

func (t Target) check(pickKey string, settings *Settings) error {
	switch zone := t.Role.Zone(); {
	case zone != "" && settings.ZoneNodes(zone) == 0:
		return settings.noSuchZone(zone)
	case zone == "" && t.Role != "" && !slices.Contains(roles, t.Role):
		return unknown("target", string(t.Role), roles)
	case t.Role != "" && t.Nodes != 0:
		return errors.New("a target is either a role or fixed nodes, not both")
	case t.Pick < 0:
		return fmt.Errorf("%s counts from 0", pickKey)
	case t.Pick > 0 && (t.Role == "" || zone != ""):
		return fmt.Errorf("%s chooses among the brokers of a role, such as follower", pickKey)
	}
	return settings.checkNodes(t.Nodes)
}

func (s *Settings) noSuchZone(name string) error {
	var names []string
	for _, zone := range s.ZoneList() {
		names = append(names, zone.Name)
	}
	if names == nil {
		return fmt.Errorf(`there is no zone %.60q: the cluster has none, until "zones" is set`, name)
	}
	return unknown("zone", name, names)
}

// checkBrokers reports a member that is not one of the cluster's brokers.
func checkBrokers(nodes Nodes, brokers int) error {
	if other := nodes & (Controller | Clients | allVoters); other != 0 {
		return fmt.Errorf("only brokers hold replicas, not the %s", other)
	}
	if absent := nodes &^ FirstBrokers(brokers); absent != 0 {
		return fmt.Errorf("there is no broker %d; the cluster has %d", absent.First(), brokers)
	}
	return nil
}

func (c Condition) check(brokers int) error {
	aboutNodes := c.Is == LeaderIs || c.Is == ISRIs || c.Is == ELRIs
	switch {
	case c == Condition{}:
		return nil
	case !aboutNodes && c.Is != Marked && !slices.Contains(bareStates, c.Is):
		return unknown("condition", string(c.Is), bareStates)
	case !aboutNodes && c.Nodes != 0:
		return fmt.Errorf("the condition %s does not take brokers", c.Is)
	case c.Is != Marked && (c.Mark != "" || c.Skip != 0):
		return fmt.Errorf("the condition %s does not take a mark or skip", c.Is)
	case c.Is == Marked && (!isName(c.Mark) || c.Skip < 0):
		return errors.New("a mark needs a name, and its skip counts from 0")
	case c.Is == LeaderIs && c.Nodes.Len() != 1:
		return errors.New(`the condition leader takes one broker; to wait for no leader, write "offline"`)
	}
	return checkBrokers(c.Nodes, brokers)
}

func (s Span) check(key string, config *Config) error {
	switch {
	case s.IsZero():
		return nil
	case s.Of != "" && !slices.Contains(timeouts, s.Of):
		return unknown("timeout", string(s.Of), timeouts)
	case s.Fixed < 0 || s.Percent < 0:
		return fmt.Errorf("%s cannot be negative", key)
	case (s.Of == "") != (s.Percent == 0):
		return fmt.Errorf("%s needs both a multiple and the timeout that it is of", key)
	case s.Fixed > MaxSpan || s.Percent > maxPercent || s.Under(config) > MaxSpan:
		return fmt.Errorf("%s is %s, which is past the limit of %s", key, s, durationText(MaxSpan))
	}
	return nil
}

func (x StepExpect) check(brokers int) error {
	switch {
	case x.Outcome != nil && !slices.Contains(outcomes, *x.Outcome):
		return errors.New("the expected outcome must be ok, fail or info")
	case x.Error != "" && (!errorName.MatchString(x.Error) || outcomeNamed(x.Error) != nil):
		return fmt.Errorf("%.60q is not the name of a Kafka error, such as NOT_ENOUGH_REPLICAS", x.Error)
	case x.Leader != nil && x.Leader.Len() > 1:
		return errors.New("the expected leader must be one broker, or none")
	}
	for _, nodes := range [...]*Nodes{x.Leader, x.ISR, x.ELR} {
		if nodes != nil {
			if err := checkBrokers(*nodes, brokers); err != nil {
				return err
			}
		}
	}
	return nil
}
