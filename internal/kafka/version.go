package kafka

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// Version is a Kafka release, without its patch level. It need not be one that has a Profile.
type Version struct{ Major, Minor int }

var versionText = regexp.MustCompile(`^["']?[vV]?(\d{1,2})\.(\d{1,2})\b`)

// ParseVersion reads "3.9", "3.9.1" or "4.1-IV0".
func ParseVersion(text string) (Version, error) {
	var v Version
	if m := versionText.FindStringSubmatch(strings.TrimSpace(text)); m != nil {
		v.Major, _ = strconv.Atoi(m[1]) // Two digits at most.
		v.Minor, _ = strconv.Atoi(m[2])
	}
	if v == (Version{}) {
		return v, fmt.Errorf("a Kafka version looks like 3.9 or 4.1.0, not %.60q", text)
	}
	return v, nil
}

// String returns a version such as "4.1".
func (v Version) String() string { return fmt.Sprintf("%d.%d", v.Major, v.Minor) }

// Before reports whether v is the older release.
func (v Version) Before(other Version) bool {
	return cmp.Or(v.Major-other.Major, v.Minor-other.Minor) < 0
}
