package client

import (
	"context"
	"slices"
	"sync"
)

// lane hands one partition's sends to franz-go, in order. When franz-go finds
// that a record has expired, it fails all that are buffered behind it. So while
// it still holds such a record, new sends wait here, and do not share its fate.
type lane struct {
	mu              sync.Mutex
	waiting, handed []*parcel
}

// parcel is a send, which expires with its context.
type parcel struct {
	ctx context.Context
	// produce must not call returned before it returns itself.
	produce func()
}

func (l *lane) add(p *parcel) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.waiting = append(l.waiting, p)
	l.handOver()
}

// returned says that franz-go is done with a send.
func (l *lane) returned(p *parcel) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if i := slices.Index(l.handed, p); i == 0 {
		l.handed = l.handed[1:]
	} else if i > 0 {
		l.handed = slices.Delete(l.handed, i, i+1)
	}
	l.handOver()
}

func (l *lane) handOver() {
	for len(l.waiting) > 0 && (len(l.handed) == 0 || l.handed[0].ctx.Err() == nil) {
		p := l.waiting[0]
		if l.waiting = l.waiting[1:]; p.ctx.Err() == nil {
			l.handed = append(l.handed, p)
			p.produce()
		}
	}
}
