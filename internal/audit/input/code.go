package input

import (
	"regexp"
	"strings"
)

// Program code is never read. It is named where it makes a topic, or a producer that may not wait for all.

var (
	codeExtensions = strings.Fields(".go .java .kt .scala .groovy .clj .py .rb .js .mjs .cjs .jsx .ts .tsx .rs .c .h .cc .cpp .cs .php .ex .exs")
	testCode       = regexp.MustCompile(`(^|/)(src/test|tests?|__tests__)/|(_test|\.test|\.spec|Tests?)\.\w+$|(^|/)test_[^/]*$`)
	codeComment    = regexp.MustCompile(`^\s*(/?\*|import\b|from\b|using\b)`)
	codeTopic      = regexp.MustCompile(`\bNewTopic\s*[({:]|\bTopicBuilder\b|\bTopic(Specification|Detail)\b|\b[cC]reate_?[tT]opics?(Async)?\s*\(|` +
		`@RetryableTopic|REPLICATION_FACTOR_CONFIG|MIN_IN_SYNC_REPLICAS|\bnew\s+(\w+\.)*(Kafka)?Topic\s*\(`)
	codeAcks = regexp.MustCompile(`ACKS_CONFIG|RequiredAcks|\b(?i:(required[._]?)?acks)["']?\s*(=>|[:=,(])|\b(Leader|No)Ack\(`)
	allAcks  = regexp.MustCompile(`(?i)acks\w*["']?\s*(=>|[:=,(]|to)\s*["']?([\w.]*\.)?(all|-1|waitforall|requireall|allisracks)\b`)
)

// weakLibraries do not wait for all the replicas unless they are told to.
var weakLibraries = []struct {
	extension string
	producer  *regexp.Regexp
	form      string
}{
	{".go", regexp.MustCompile(`sarama\.New(Sync|Async)Producer`), "a producer of sarama, whose default is acks=1 (its config.go)"},
	{".go", regexp.MustCompile(`kafka\.Writer\s*\{`), "a Writer of kafka-go, whose default is acks=0 (its writer.go)"},
	{".py", regexp.MustCompile(`\bAIOKafkaProducer\s*\(`), "a producer of aiokafka, whose default is acks=1 (its producer.py)"},
	{".py", regexp.MustCompile(`\bKafkaProducer\s*\(`), "a producer of kafka-python, whose default before 3.0 is acks=1 (its producer/kafka.py)"},
}

var codeChannel = regexp.MustCompile(`@(Outgoing|Channel|Incoming)\(\s*"([^"]+)"`)

// sweepChannels names a channel of SmallRye that code writes to and no file sets up, since Quarkus connects that by itself.
func (r sweeper) sweepChannels(text string) {
	for _, line := range codeLines(text) {
		m := codeChannel.FindStringSubmatch(line.text)
		switch {
		case m == nil || codeComment.MatchString(line.text):
		case m[1] == "Incoming" || m[1] == "Channel" && !strings.Contains(text, "Emitter"):
			r.channels[relax(m[2])] = true
		default:
			r.later(func() {
				if !r.channels[relax(m[2])] && !r.channels[`"`+relax(m[2])+`"`] {
					r.skipAcks(line.n, "an outgoing channel that no file sets up, whose default on Kafka is acks=1")
				}
			})
		}
	}
}

func (r sweeper) sweepCode(text string) {
	if strings.Contains(text, "microprofile.reactive.messaging") {
		r.sweepChannels(text)
	}
	if !containsAny(strings.ToLower(text), "kafka", "sarama", "franz-go") {
		return
	}
	waits, weakAt, weakForm := false, 0, ""
	for _, line := range codeLines(text) {
		switch {
		case codeComment.MatchString(line.text):
		case codeTopic.MatchString(line.text) || setsDurability(line.text):
			r.skip(line.n, "program code that creates or sets up topics", describeInstead)
		case codeAcks.MatchString(line.text) && !allAcks.MatchString(line.text):
			r.skipAcks(line.n, "program code that sets an acks that may be 0 or 1")
			return
		}
		waits = waits || allAcks.MatchString(line.text)
		for _, library := range weakLibraries {
			if weakAt == 0 && strings.HasSuffix(r.file, library.extension) && library.producer.MatchString(line.text) {
				weakAt, weakForm = line.n, library.form
			}
		}
	}
	if weakAt > 0 && !waits {
		r.skipAcks(weakAt, weakForm)
	}
}
