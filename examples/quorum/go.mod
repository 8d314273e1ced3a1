module github.com/ackcheck/ackcheck/examples/quorum

go 1.26.0

require github.com/ackcheck/ackcheck v0.0.0

require (
	github.com/agext/levenshtein v1.2.1 // indirect
	github.com/anishathalye/porcupine v1.3.1 // indirect
	go.yaml.in/yaml/v3 v3.0.6 // indirect
	golang.org/x/sync v0.25.0 // indirect
	golang.org/x/text v0.37.0 // indirect
)

replace github.com/ackcheck/ackcheck => ../..
