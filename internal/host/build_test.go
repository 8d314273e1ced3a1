package host

import (
	"runtime/debug"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyAStampThatPinsTheSourceCounts(t *testing.T) {
	vcs := func(modified string) []debug.BuildSetting {
		return []debug.BuildSetting{{Key: "vcs.revision", Value: "abc"}, {Key: "vcs.modified", Value: modified}}
	}
	released := debug.Module{Path: module, Version: "v1.0.0", Sum: "h1:x"}
	replaced := debug.Module{Path: module, Version: "v1.0.0", Replace: &debug.Module{Path: "../copy"}}
	other := debug.Module{Path: "example.com/other"}
	assert.Equal(t, "v1.0.0 h1:x", stamped(&debug.BuildInfo{Main: released}))
	assert.Equal(t, "v1.0.0 h1:x", stamped(&debug.BuildInfo{Main: other, Deps: []*debug.Module{&released}}))
	assert.Equal(t, "revision abc", stamped(&debug.BuildInfo{Main: debug.Module{Path: module}, Settings: vcs("false")}))
	assert.Empty(t, stamped(&debug.BuildInfo{Main: debug.Module{Path: module}, Settings: vcs("true")}))
	assert.Empty(t, stamped(&debug.BuildInfo{Main: other, Deps: []*debug.Module{&replaced}, Settings: vcs("false")}))
}

func TestAnUnstampedProgramIsKnownByItsHash(t *testing.T) {
	assert.Regexp(t, `^executable [0-9a-f]{32}$`, BuildID())
}
