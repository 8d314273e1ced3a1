package host_test

import (
	"crypto/rand"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ackcheck/ackcheck/internal/host"
)

func TestText(t *testing.T) {
	for _, saved := range []string{"a é\n", "\ufeffa é\r\n", "a\u00a0é\r", "\x1b[01;31m\x1b[Ka\x1b[m é\n", "\xff\xfea\x00 \x00\xe9\x00\r\x00\n\x00", "\xfe\xff\x00a\x00 \x00\xe9\x00\n"} {
		assert.Equal(t, "a é\n", host.Text([]byte(saved)), "%q", saved)
	}
}

func TestDropPrompt(t *testing.T) {
	for _, line := range []string{"$ cat x", "% cat x", "me@host:~/a b$ cat x", "me@mac dir % cat x", "[me@host dir]# cat x",
		"(venv) bash-5.2$ cat x", "/opt/kafka $ cat x", `C:\Program Files>type x`, "PS /home/me> cat x"} {
		assert.Equal(t, "\n\na: 1\n", host.DropPrompt("\n"+line+"\na: 1\n"), line)
	}
	assert.Equal(t, "\n\na: 1\n", host.DropPrompt("```yaml\n$ cat x\na: 1\n```\n"))
	for _, text := range []string{"# a comment", "acks=1", "owner: me@host # $ x", "[2025-01-01 10:00] WARN", "a: 1\n$ cat x", "%YAML 1.2"} {
		assert.Equal(t, text, host.DropPrompt(text))
	}
}

func TestReadAllGivesUpOnEndlessInput(t *testing.T) {
	_, err := host.ReadAll(rand.Reader, 1<<20)
	assert.ErrorIs(t, err, host.ErrTooLarge)
}
