package cli

import (
	"fmt"
	"slices"
	"strings"

	"charm.land/lipgloss/v2"
	"github.com/spf13/cobra"

	"github.com/ackcheck/ackcheck/internal/page"
	"github.com/ackcheck/ackcheck/internal/page/english"
	"github.com/ackcheck/ackcheck/internal/page/markup"
)

// formatFlag is the --format of every command that prints a result.
type formatFlag struct {
	given   string
	offered []string
}

// register offers text, which is the default, and the others.
func (f *formatFlag) register(cmd *cobra.Command, others ...page.Format) {
	f.offered = []string{string(page.Text)}
	for _, format := range others {
		f.offered = append(f.offered, string(format))
	}
	cmd.Flags().StringVar(&f.given, "format", string(page.Text), "what to print: "+english.List(f.offered, "or"))
	complete(cmd, "format", f.offered...)
}

func (f *formatFlag) chosen() page.Format { return page.Format(strings.ToLower(f.given)) }

// check is not left to the parsing of flags, so that a command can first set aside what its --out folder held.
func (f *formatFlag) check() error {
	if !slices.Contains(f.offered, string(f.chosen())) {
		return fmt.Errorf("--format must be one of %s, not %q", english.List(f.offered, "or"), f.given)
	}
	return nil
}

func (f *formatFlag) print(cmd *cobra.Command, d *page.Document) error {
	if f.chosen() == page.Text {
		return show(cmd, d)
	}
	return d.Write(cmd.OutOrStdout(), f.chosen())
}

// show prints a document as text, with its colours only on a terminal and without NO_COLOR.
func show(cmd *cobra.Command, d *page.Document) error {
	_, err := lipgloss.Fprint(cmd.OutOrStdout(), d.Text(paint))
	return err
}

func paint(tone page.Tone, text string) string {
	switch tone {
	case page.Bad, page.Broken:
		return lipgloss.NewStyle().Foreground(lipgloss.Color("1")).Bold(true).Render(text)
	case page.Warn, page.Unsure:
		return lipgloss.NewStyle().Foreground(lipgloss.Color("3")).Render(text)
	case page.Good:
		return lipgloss.NewStyle().Foreground(lipgloss.Color("2")).Render(text)
	default:
		return text
	}
}

// terminalError is safe to print, though it may quote any file or its name.
type terminalError struct{ cause error }

func (e terminalError) Error() string { return markup.Terminal(e.cause.Error()) }
func (e terminalError) Unwrap() error { return e.cause }
