package virtual

import (
	"fmt"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/ackcheck/ackcheck/internal/page/english"
)

// maxStacks is how many goroutines an error shows.
const maxStacks = 8

// goroutine is one entry of the runtime's dump.
type goroutine struct{ state, stack string }

var (
	header = regexp.MustCompile(`^goroutine \d+ [^\[\n]*\[([^,\]]*).*synctest bubble (\d+)`)
	// scaffolding matches the goroutines that every bubble has.
	scaffolding = regexp.MustCompile(`\n(testing/synctest\.(Test|testingSynctestTest|Wait)|.*/virtual\.\(\*Bubble\)\.pulse)\(`)
)

func ownBubble() string {
	buf := make([]byte, 256)
	if match := header.FindSubmatch(buf[:runtime.Stack(buf, false)]); match != nil {
		return string(match[2])
	}
	return ""
}

func (b *Bubble) goroutines() []goroutine {
	buf := make([]byte, 1<<20)
	n := runtime.Stack(buf, true)
	for ; n == len(buf); n = runtime.Stack(buf, true) {
		buf = make([]byte, 4*len(buf))
	}
	var found []goroutine
	id := b.id.Load()
	for stack := range strings.SplitSeq(string(buf[:n]), "\n\n") {
		if match := header.FindStringSubmatch(stack); match != nil && id != nil && match[2] == *id && !scaffolding.MatchString(stack) {
			found = append(found, goroutine{match[1], strings.TrimSpace(stack)})
		}
	}
	return found
}

// causes are what stops the clock, by how a goroutine's state begins. Whoever waits for a
// mutex may only be waiting for one of the others, so that comes last.
var causes = []struct {
	states []string
	text   string
}{
	{[]string{"IO wait", "syscall"}, "a goroutine waits for real I/O, such as a socket or a pipe of the operating system"},
	{[]string{"chan ", "select", "sync.WaitGroup"}, "a goroutine waits on a channel or a WaitGroup that was made outside the run"},
	{[]string{"running", "runnable", "preempted", "GC "}, "a goroutine is in a busy loop"},
	{[]string{"sync.Mutex", "sync.RWMutex"}, "a goroutine waits for a mutex, whose holder is deadlocked or itself waits for time to pass (in a sleep, a sync, a dial or a read)"},
	{[]string{""}, "a goroutine waits for something outside the run"},
}

func hang(all []goroutine, waited time.Duration) *Stuck {
	reason := fmt.Sprintf("virtual time stood still for %s", waited)
	for _, cause := range causes {
		blamed := slices.DeleteFunc(slices.Clone(all), func(g goroutine) bool {
			begins := func(state string) bool { return strings.HasPrefix(g.state, state) }
			return strings.HasSuffix(g.state, "(durable)") || !slices.ContainsFunc(cause.states, begins)
		})
		if len(blamed) == 0 {
			continue
		}
		text := stacks(blamed)
		if holders := likelyHolders(all, blamed[0]); len(holders) > 0 {
			text += "\n\nThe holder may be among these:\n\n" + stacks(holders)
		}
		return &Stuck{Reason: reason + ": " + cause.text, Stacks: text, Hung: true}
	}
	return &Stuck{Reason: reason + ": goroutines keep waking each other", Stacks: stacks(all), Hung: true}
}

// locker finds the receiver's type, or else the package, of the function that asks for a mutex.
var locker = regexp.MustCompile(`\nsync\.\(\*(?:RW)?Mutex\)\.R?Lock\(.*\n.*\n((?:\S*/)?[^\s.]+\.(?:\(\*\w+\))?)`)

// likelyHolders returns the goroutines that wait for virtual time in the code that a mutex belongs to.
func likelyHolders(all []goroutine, waiter goroutine) []goroutine {
	match := locker.FindStringSubmatch(waiter.stack)
	return slices.DeleteFunc(slices.Clone(all), func(g goroutine) bool {
		return match == nil || !strings.HasSuffix(g.state, "(durable)") || !strings.Contains(g.stack, "\n"+match[1])
	})
}

func leftovers(all []goroutine) *Stuck {
	return &Stuck{Reason: english.Count(len(all), "goroutine") + " never ended", Stacks: stacks(all)}
}

// particulars is all that differs between the stacks of goroutines that are in the same place.
var particulars = regexp.MustCompile(`goroutine \d+|\([^()]*\)\n`)

// stacks shows one goroutine for each place.
func stacks(goroutines []goroutine) string {
	var shown []string
	seen := map[string]bool{}
	for _, g := range goroutines {
		if place := particulars.ReplaceAllString(g.stack, ""); !seen[place] && len(shown) < maxStacks {
			seen[place], shown = true, append(shown, g.stack)
		}
	}
	if more := len(goroutines) - len(shown); more > 0 {
		shown = append(shown, fmt.Sprintf("(and %d more)", more))
	}
	return strings.Join(shown, "\n\n")
}
