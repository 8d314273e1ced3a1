package page

import (
	"encoding/csv"
	"fmt"
	"io"
	"strings"

	"github.com/ackcheck/ackcheck/internal/page/markup"
)

func (d *Document) writeCSV(w io.Writer) error {
	rows := make([][]string, len(d.Sheet))
	for i, values := range d.Sheet {
		for _, value := range values {
			if text, ok := value.(string); ok {
				value = csvText(text)
			}
			rows[i] = append(rows[i], fmt.Sprint(value))
		}
	}
	return csv.NewWriter(w).WriteAll(rows)
}

// csvText returns the text as a cell that a spreadsheet will not run as a formula.
func csvText(text string) string {
	text = markup.Terminal(text)
	rest := strings.TrimSpace(text)
	if rest != "" && strings.ContainsAny(rest[:1], "=+-@") {
		return "'" + text
	}
	return text
}
