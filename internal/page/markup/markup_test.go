package markup_test

import (
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ackcheck/ackcheck/internal/page/markup"
)

func TestShellWordsReachTheCommandUnchanged(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("there is no sh")
	}
	for _, word := range []string{"plain", "", "a b", "it's", "$(echo x)", "a|b", "*", "=x"} {
		out, err := exec.Command("sh", "-c", "printf '[%s]' "+markup.Shell(word)).Output()
		require.NoError(t, err)
		assert.Equal(t, "["+word+"]", string(out))
	}
}
