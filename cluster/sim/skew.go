package sim

import (
	"time"

	"github.com/ackcheck/ackcheck/scenario"
)

// skew is how a node's reading of the time differs from the world's. It outlasts the process.
type skew struct {
	// The clock was ahead by offset at the time since, and has gained at the rate drift from then on.
	offset, since time.Duration
	drift         scenario.Rate
}

const million = time.Duration(100 * scenario.Percent)

// read returns what the clock shows at a time of the world's.
func (s *skew) read(t time.Duration) time.Duration {
	return t + s.offset + (t-s.since)/tick*time.Duration(s.drift)/(million/tick)
}

// lasts returns how much of the world's time passes while the clock counts d.
func (s *skew) lasts(d time.Duration) time.Duration {
	return ceil(d) / tick * million / (million + time.Duration(s.drift)) * tick
}

func (e *Env[M]) skewed() *skew {
	if e.skew == nil {
		e.skew = &skew{}
	}
	return e.skew
}

// setDrift changes how fast a node's clock runs, and with it the timers that are set.
func (e *Env[M]) setDrift(drift scenario.Rate) {
	s, now := e.skewed(), max(e.clock, e.world.now)
	was := *s
	*s = skew{offset: was.read(now) - now, since: now, drift: drift}
	e.timers.redrift(now, &was, s)
}
