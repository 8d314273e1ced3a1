// Package htmlpage writes a report as one HTML file that needs nothing else: a
// grid whose cells open sections, and a player for each section's story.
package htmlpage

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html/template"
	"io"
	"strings"

	"github.com/ackcheck/ackcheck/internal/markup"
)

// Tone is how a result is marked. Each has a sign as well as a colour.
type Tone string

// The tones. The zero Tone is plain text.
const (
	Good   Tone = "good"
	Unsure Tone = "unsure"
	Warn   Tone = "warn"
	Bad    Tone = "bad"
	Broken Tone = "broken"
)

// Page is a whole report. All its strings are plain text.
type Page struct {
	Title    string
	Verdict  Cell
	Headline string
	Subtitle string
	Head     []string
	Rows     []Row
	Notes    []string
	Sections []Section
	// Stories holds results.Story values as JSON, which sections can share.
	Stories []json.RawMessage
}

// Row is one line of the grid. A Marked one stands out.
type Row struct {
	Marked bool
	Cells  []Cell
}

// Cell is a result in a few words.
type Cell struct {
	Text string
	Tone Tone
	// Opens is the number of a section, counting from 1, or 0.
	Opens int
}

// Section is what a cell opens.
type Section struct {
	Title   string
	Verdict Cell
	Reason  string
	Facts   []Fact
	// Story is the number of one of the page's stories, counting from 1, or 0.
	Story      int
	StoryTitle string
	Blocks     []Block
}

// Fact is a named value, and where it came from if that matters.
type Fact struct{ Name, Value, Source string }

// Block is preformatted text under a title, folded away unless it is Open.
type Block struct {
	Title string
	Lines []string
	Open  bool
}

var (
	//go:embed page.html
	layout string
	//go:embed page.css
	style string
	//go:embed timeline.js
	timeline string
	//go:embed player.js
	player string
)

// Write writes the page. The same page gives the same bytes.
func (p *Page) Write(w io.Writer) error {
	// A browser hashes what it has parsed, and a checkout may have given these files CRLF.
	unix := strings.NewReplacer("\r\n", "\n").Replace
	css, js := unix(style), unix(timeline+player)
	t, err := template.New("page").Funcs(template.FuncMap{
		"text":   markup.Terminal,
		"number": func(index int) int { return index + 1 },
		"style":  func() template.CSS { return template.CSS(css) },
		"script": func() template.JS { return template.JS(js) },
		// The policy lets the page run its own script and style, and fetch nothing.
		"policy": func() string {
			return fmt.Sprintf("default-src 'none'; img-src data:; style-src %s; script-src %s", digest(css), digest(js))
		},
	}).Parse(unix(layout))
	if err != nil {
		return err
	}
	return t.Execute(w, p)
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
