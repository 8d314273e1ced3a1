package cli

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ackcheck/ackcheck"
	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/model"
	"github.com/ackcheck/ackcheck/results"
	"github.com/ackcheck/ackcheck/scenario"
)

// TestDefaultMatrix does the same for the stories of the default table.
func TestPicturesOfShippedStoriesAgreeWithTheirWords(t *testing.T) {
	files, err := filepath.Glob("../../scenarios/*/*.yaml")
	require.NoError(t, err)
	require.Greater(t, len(files), 40)
	for _, file := range files {
		text, err := os.ReadFile(file)
		require.NoError(t, err)
		s, err := scenario.Parse(file, text)
		require.NoError(t, err)
		// With a promise given, no runs are spent on advice.
		run, err := ackcheck.Run(t.Context(), model.Kafka(), s, ackcheck.Options{Story: true, Promise: &scenario.Promise{}})
		require.NoError(t, err)
		checkPicture(t, file, run.Story, string(text))
	}
}

func TestAPictureThatStraysFromItsWordsIsNoticed(t *testing.T) {
	const text = "version: 1\nsettings: {acks: 1}\nsteps: [{cut: controller, from: 1}, {isolate: 1}, {send: x}, {wait: new-leader}]"
	s, err := scenario.Parse("test.yaml", []byte(text))
	require.NoError(t, err)
	for want, edit := range map[string]func(moments []results.Moment){
		"":             func([]results.Moment) {},
		"leader":       func(m []results.Moment) { m[len(m)-1].Leader = 3 },
		"watermark":    func(m []results.Moment) { m[0].HighWatermark = -1 },
		"holders":      func(m []results.Moment) { m[len(m)-1].Replicas[1].Holds = true },
		"faults":       func(m []results.Moment) { m[1].Others[0] = nil },
		"no step sent": func(m []results.Moment) { m[len(m)-1].Replicas[1].Records = []string{"#2"} },
	} {
		run, err := ackcheck.Run(t.Context(), model.Kafka(), s, ackcheck.Options{Story: true})
		require.NoError(t, err)
		edit(run.Story.Moments)
		strays := strings.Join(compare(run.Story, s), "\n")
		assert.Contains(t, strays, want)
		assert.Equal(t, want == "", strays == "", strays)
	}
}

func checkPicture(t *testing.T, name string, story *results.Story, scenarioText string) {
	t.Helper()
	s, err := scenario.Parse(name, []byte(scenarioText))
	require.NoError(t, err)
	assert.Empty(t, compare(story, s), "%s\n%s", name, strings.Join(story.Lines, "\n"))
}

// reader knows a story only by its words, and holds each picture against what they have said so far.
type reader struct {
	*results.Story
	script *scenario.Scenario
	strays []string
	moment *results.Moment

	leader, isr, elr, quorum string
	holders, everHeld        scenario.Nodes
	faults                   map[string]int // by node
	said                     string
	reasons                  int
}

func compare(story *results.Story, s *scenario.Scenario) []string {
	r := &reader{Story: story, script: s, elr: "none", faults: map[string]int{}}
	for i := range story.Moments {
		r.moment = &story.Moments[i]
		r.said += r.moment.Text + "\n"
		r.equal("order", i == 0 || story.Moments[i-1].Millis <= r.moment.Millis, true)
		r.readState()
		r.readCopies()
		r.readFaults()
		r.readRecords()
		r.readWhy()
	}
	if lost, _ := regexp.MatchString("(?m)^(LOST|VANISHED): ", r.said); lost {
		r.equal("steps with a reason", r.reasons, 1)
		r.equal("above the watermark, yet never stored", strings.Contains(r.said, "above the high watermark") && r.everHeld == 0, false)
	}
	return r.strays
}

func (r *reader) equal(what string, drawn, told any) {
	if fmt.Sprint(drawn) != fmt.Sprint(told) {
		r.strays = append(r.strays, fmt.Sprintf("at %q, %s: the picture has %v, and the words %v", r.moment.Text, what, drawn, told))
	}
}

func group(pattern, text string) (string, bool) {
	if found := regexp.MustCompile(pattern).FindStringSubmatch(text); found != nil {
		return found[len(found)-1], true
	}
	return "", false
}

func brokers(list string) scenario.Nodes {
	var nodes scenario.Nodes
	for id := range strings.SplitSeq(list, ",") {
		n, _ := strconv.Atoi(id) // "none" is no broker.
		nodes |= scenario.Brokers(history.BrokerID(n))
	}
	return nodes
}

var stateLine = regexp.MustCompile(`^Leader: (\S+)(?:  Replicas: \S+)?  Isr: (\S+)(?:  Elr: (\S+))?  HW: (\d+)`)

func (r *reader) readState() {
	m := r.moment
	if found := stateLine.FindStringSubmatch(m.Text); found != nil {
		r.leader, r.isr, r.elr = found[1], found[2], found[3]
		r.equal("watermark", m.HighWatermark, found[4])
	} else if m.Text == "the topic is gone" {
		r.leader, r.isr, r.elr = "none", "none", "none"
	}
	if node, ok := strings.CutSuffix(m.Text, " leads the controller quorum"); ok {
		r.quorum = node
	} else if strings.HasPrefix(m.Text, "the controllers have no majority") {
		r.quorum = "no majority"
	}
	r.equal("leader", scenario.Brokers(m.Leader), r.leader)
	r.equal("ISR", scenario.Brokers(m.ISR...), r.isr)
	r.equal("ELR", scenario.Brokers(m.ELR...), brokers(r.elr))
	r.equal("quorum", m.Quorum, r.quorum)
}

func (r *reader) readCopies() {
	if r.moment.Kind == results.MomentCopies {
		if list, ok := group(`(?:is stored on|leaving it on) brokers? ([\d,]*\d)`, r.moment.Text); ok {
			r.holders = brokers(list)
		} else if strings.Contains(r.moment.Text, ", the last copy") {
			r.holders = 0
		}
	}
	r.everHeld |= r.holders
	var drawn scenario.Nodes
	for lane, replica := range r.moment.Replicas {
		if replica.Holds {
			drawn |= scenario.Brokers(r.Replicas[lane])
		}
		if r.Record != "" && slices.Contains(replica.Records, r.Record) {
			r.equal("holders, by the log", true, r.holders.Has(r.Replicas[lane]))
		}
	}
	r.equal("holders", drawn, r.holders)
}

var namedNodes = regexp.MustCompile(`(broker|controller)s? ([\d,]*\d)|the controller|the clients`)

// target lists the nodes that a fault or a cure is on.
func target(text string) []string {
	text, _, _ = strings.Cut(text, " off from ")
	var nodes []string
	for _, found := range namedNodes.FindAllStringSubmatch(text, -1) {
		if found[1] == "" {
			nodes = append(nodes, found[0])
		}
		for id := range strings.FieldsFuncSeq(found[2], func(r rune) bool { return r == ',' }) {
			nodes = append(nodes, found[1]+" "+id)
		}
	}
	return nodes
}

// readFaults requires a lane's faults to change only at a step that names it, and each lasting fault to be drawn.
func (r *reader) readFaults() {
	m, drawn := r.moment, map[string]int{}
	for lane, replica := range m.Replicas {
		drawn[fmt.Sprint("broker ", r.Replicas[lane])] = len(replica.Faults)
	}
	for i, faults := range m.Others {
		drawn[r.Others[i]] = len(faults)
	}
	named, changed := target(m.Text), 0
	for _, node := range slices.Sorted(maps.Keys(drawn)) {
		change := drawn[node] - r.faults[node]
		switch {
		case m.Kind == results.MomentFault && slices.Contains(named, node):
			changed += min(drawn[node], 1) // One that ends a process replaces another.
		case m.Kind == results.MomentCure && slices.Contains(named, node):
			r.equal("faults ended on "+node, -change, 1)
		default:
			r.equal("new faults on "+node, change, 0)
		}
	}
	if passing, _ := regexp.MatchString("^(move the leader|reset)", m.Text); m.Kind == results.MomentFault && !passing {
		r.equal("lanes with faults", changed > 0, true)
	}
	r.faults = drawn
}

// readRecords requires each record in a log to be the script's, a workload's, or one that a step has told of.
func (r *reader) readRecords() {
	for _, replica := range r.moment.Replicas {
		for _, name := range replica.Records {
			scripted := slices.ContainsFunc(r.script.Steps, func(step scenario.Step) bool { return step.Do == scenario.Send && step.Record == name })
			if name != "" && !scripted && r.script.Workload.Producers == 0 {
				r.equal(name+", which no step sent", true, strings.Contains(r.said, name+" "))
			}
		}
	}
}

// readWhy holds the claims of a reason against the steps.
func (r *reader) readWhy() {
	why := strings.Join(r.moment.Why, " ")
	if why == "" {
		return
	}
	r.reasons++
	if id, ok := group(`Broker (\d+) is elected without`, why); ok {
		r.equal("the elected", r.leader, id)
		r.equal("its copy", r.holders&brokers(id), "none")
		r.equal("its earlier copy", r.everHeld&brokers(id) == 0, strings.Contains(why, "it never had it"))
	}
	if list, ok := group(`still (?:stored )?on brokers? ([\d,]*\d)`, why); ok {
		r.equal("the copies that are left", r.holders&brokers(list), list)
	}
	if strings.Contains(why, "No copy of") {
		r.equal("the copies that are left", r.holders, "none")
	}
	if strings.Contains(why, "no broker ever stores") {
		r.equal("stored", slices.ContainsFunc(r.Moments, func(m results.Moment) bool { return m.Kind == results.MomentCopies }), false)
	}
}
