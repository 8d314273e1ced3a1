package scenario_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ackcheck/ackcheck/scenario"
)

func TestHazardsAreWrittenAsTheyAreRead(t *testing.T) {
	for given, written := range map[string]string{
		"act: snapshot, on: follower, pick: 1":        "",
		"drift: leader, rate: -0.05 %":                "drift: leader, rate: -500ppm",
		"drift: 2, rate: +10%, for: 1s":               "drift: 2, rate: 10%, for: 1s",
		"jump: 1, by: -1.5s":                          "",
		"reorder: 1, from: 2, rate: 30%, delay: 20ms": "",
		"power-loss: 3, torn: true":                   "",
		"flip-bit: 1":                                 "",
	} {
		s, err := scenario.Parse("", []byte("version: 1\nsteps: [{"+given+"}]"))
		require.NoError(t, err)
		if written == "" {
			written = given
		}
		assert.Equal(t, written, s.Steps[0].String())
	}
}

func TestBadHazards(t *testing.T) {
	for given, cause := range map[string]string{
		"act: snapshot":                    `act needs "on"`,
		"kill: 1, on: 2":                   `kill does not take "on"`,
		"kill: 1, torn: true":              `kill does not take "torn"`,
		"drift: 1":                         `drift needs a "rate"`,
		"drift: 1, rate: 60%":              "from -50% to 50%",
		"drift: 1, rate: 0.1":              "is not a rate",
		"drop: 1, rate: 101%":              "is not a rate",
		"drop: 1, rate: -1%":               "above 0%",
		"drop: 1, from: clients, rate: 1%": "the clients use connections",
		"duplicate: 1, rate: 1%":           `needs a "delay"`,
		"jump: 1, by: 2":                   "is not a jump",
		"jump: 1, by: 1 session":           "is not a jump",
		"flip-bit: 1, for: 1s":             `does not take "for"`,
	} {
		_, err := scenario.Parse("bad.yaml", []byte("version: 1\nsteps: [{"+given+"}]"))
		require.ErrorContains(t, err, cause)
		assert.ErrorContains(t, err, "bad.yaml:2: ")
	}
}
