package live

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ackcheck/ackcheck/cluster/live/internal/proxy"
	"github.com/ackcheck/ackcheck/internal/broker/client"
)

// A network fault on the clients would otherwise miss them.
func TestProxiesKnowTheClients(t *testing.T) { assert.Equal(t, proxy.ClientID, client.ID) }
