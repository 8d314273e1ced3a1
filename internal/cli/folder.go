package cli

import (
	"bufio"
	"bytes"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/ackcheck/ackcheck/history"
	"github.com/ackcheck/ackcheck/internal/cli/outdir"
)

const (
	reportFile  = "report.json"
	auditFile   = "audit.json"
	conformFile = "conformance.json"
)

// What each command saves under --out.
var (
	reportKind  = outdir.Kind{Name: "report", Fixed: []string{reportFile}, Fields: []string{"version", "command", "cells"}}
	bugsKind    = outdir.Kind{Name: "bugs"}
	conformKind = outdir.Kind{Name: "conform", Fixed: []string{conformFile}, Fields: []string{"version", "simulator", "scenarios"}}
	checkKind   = outdir.Kind{Name: "check", Fixed: []string{checkResultFile, checkDrawingFile}, Fields: []string{"version", "verdict", "anomalies"}}
	auditKind   = outdir.Kind{
		Name:   "audit",
		Fixed:  append([]string{auditFile}, slices.Sorted(maps.Values(auditFiles))...),
		Fields: []string{"version", "topics", "trials"},
	}
)

// openFolder comes before a command's work, so that a bad --out does not wait for
// the search, and no failure leaves an earlier verdict in place.
func openFolder(cmd *cobra.Command, dir string, kind outdir.Kind, inputs []string) (*outdir.Folder, error) {
	folder, err := outdir.Open(dir, kind, inputs, func(text string) { warn(cmd, text) })
	return folder, outError(err)
}

// awaitStdin lets `cat DIR/FILE | ackcheck ... - --out DIR` open its file before that is moved.
func awaitStdin(cmd *cobra.Command, paths []string) {
	if slices.Contains(paths, "-") {
		stdin := bufio.NewReader(cmd.InOrStdin())
		if _, err := interruptible(cmd.Context(), func() ([]byte, error) { return stdin.Peek(1) }); err == nil {
			cmd.SetIn(stdin)
		}
	}
}

func outError(err error) error {
	if err != nil {
		return fmt.Errorf("--out: %w", err)
	}
	return nil
}

func saveHistory(folder *outdir.Folder, stem string, h *history.History) error {
	var data bytes.Buffer
	if err := history.Write(&data, h); err != nil {
		return err
	}
	_, err := folder.Add(stem, outdir.HistoryExt, data.Bytes())
	return err
}
