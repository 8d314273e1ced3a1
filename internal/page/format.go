package page

import (
	"encoding/json"
	"fmt"
	"io"
)

// Format is a value of --format.
type Format string

// The formats.
const (
	Text     Format = "text"
	JSON     Format = "json"
	Markdown Format = "markdown"
	CSV      Format = "csv"
	JUnit    Format = "junit"
	SARIF    Format = "sarif"
	HTML     Format = "html"
)

// Write writes the document in a format that it has the parts for. The same document gives the same bytes.
func (d *Document) Write(w io.Writer, format Format) error {
	switch format {
	case Text:
		_, err := io.WriteString(w, d.Text(func(_ Tone, text string) string { return text }))
		return err
	case Markdown:
		_, err := io.WriteString(w, d.markdown())
		return err
	case CSV:
		return d.writeCSV(w)
	case JUnit:
		return d.writeJUnit(w)
	case HTML:
		return d.writeHTML(w)
	case JSON:
		return d.JSON(w)
	case SARIF:
		return d.SARIF(w)
	default:
		return fmt.Errorf("there is no format %q", format)
	}
}

// IndentedJSON returns a writer of the value, for Document.JSON.
func IndentedJSON(value any) func(io.Writer) error {
	return func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(value)
	}
}
