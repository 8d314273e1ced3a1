package results

import (
	"github.com/ackcheck/ackcheck/history"
)

// Client is what an outside program really did, as seen on the wire.
type Client struct {
	// IDs, Acks, Idempotent and Codecs are the client ids and the settings that its requests had.
	IDs        []string       `json:"ids"`
	Acks       []history.Acks `json:"acks"`
	Idempotent bool           `json:"idempotent"`
	Codecs     []string       `json:"codecs"`
	// Sent counts its records, Acknowledged those that a broker acknowledged, and Lost those of them that are missing. A
	// retry is a record of its own, unless the producer is idempotent.
	Sent         int `json:"records_sent"`
	Acknowledged int `json:"records_acknowledged"`
	Lost         int `json:"records_lost"`
	// Faults and LeaderChanges count those that came before its last write.
	Faults        int `json:"faults"`
	LeaderChanges int `json:"leader_changes"`
	// Told is nil unless the program printed what its library told it.
	Told *Told `json:"told,omitempty"`
}

// Told holds what a client library told its application against the final read. Each field counts records.
type Told struct {
	// Succeeded and Failed count the records by what the library said.
	Succeeded int `json:"succeeded"`
	Failed    int `json:"failed"`
	// Lost were said to have succeeded, and are missing.
	Lost int `json:"lost"`
	// Duplicated are stored more often than they were reported.
	Duplicated int `json:"duplicated"`
	// Reordered is counted only where the values are numbers, which give the order of sending.
	Reordered int `json:"reordered"`
	// Early were said to have succeeded before any broker had acknowledged them.
	Early int `json:"early"`
	// Misplaced are stored, and not at the offset that was given.
	Misplaced int `json:"misplaced"`
	// FailedYetStored is no mistake: a timeout leaves the outcome open.
	FailedYetStored int `json:"failed_yet_stored"`
}
