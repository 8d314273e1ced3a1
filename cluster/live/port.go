package live

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net"
)

// A JVM's port is unbound while it is down. These lie below the ranges from
// which systems pick ports themselves, so no connection takes one meanwhile.
const (
	lowestPort = 12000
	portCount  = 20000
)

// reservePort returns a free loopback address. The UDP port of the same number
// is held as a lock against other clusters, in this process or another.
func reservePort() (address string, lock io.Closer, err error) {
	for range 100 {
		address = fmt.Sprint("127.0.0.1:", lowestPort+rand.IntN(portCount))
		if lock, err = net.ListenPacket("udp4", address); err != nil {
			continue
		}
		var listener net.Listener
		if listener, err = net.Listen("tcp4", address); err == nil {
			if err = listener.Close(); err == nil {
				return address, lock, nil
			}
		}
		_ = lock.Close()
	}
	return "", nil, fmt.Errorf("finding a free port on loopback: %w", err)
}
