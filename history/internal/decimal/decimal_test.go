package decimal

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzParse(f *testing.F) {
	for _, text := range []string{"", "0", "-1", "+1", "1.0", "999999999999999999", "9223372036854775807", "9223372036854775808", "21000000000000000000"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		want, err := strconv.ParseInt(text, 10, 64)
		got, ok := Parse([]byte(text))
		require.Equal(t, err == nil, ok)
		require.Equal(t, want, got)
	})
}
