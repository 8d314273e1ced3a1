// Package htmlpage writes a report as one HTML file that needs nothing else: the
// answer, grids whose cells open sections, and a player for each story.
package htmlpage

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html/template"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/ackcheck/ackcheck/internal/page/markup"
)

// Tone is how a result is marked. Each that has a colour has a sign too.
type Tone string

// The tones. The zero Tone is unmarked text, and Plain is a mark that takes no side.
const (
	Plain  Tone = "plain"
	Good   Tone = "good"
	Unsure Tone = "unsure"
	Warn   Tone = "warn"
	Bad    Tone = "bad"
	Broken Tone = "broken"
)

// Page is a whole report. All its strings are plain text.
type Page struct {
	Title, Subtitle string
	// Answers say what survives. They come before the Verdict, which is the tool's own, and its Reason.
	Answers  []Answer
	Verdict  Cell
	Reason   string
	Grids    []Grid
	Notes    []Block
	Terms    []Term
	Sections []Section
	// Stories can be shared by sections.
	Stories []Story
}

// Answer is what became of one thing, such as a configuration.
type Answer struct {
	Title string
	Lines []Line
}

// Line is a result, what it is about, and more on that.
type Line struct {
	Cell
	Subject, Detail string
}

// Grid is a table of results. Filter, if set, names its rows in a field that narrows them down.
type Grid struct {
	Title, Filter string
	Head          []Term
	Rows          []Row
}

// Row is one line of a grid. A Marked one stands out.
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
	// Name gives its address, so it must not depend on what else is on the page.
	Name    string
	Title   string
	Result  Cell
	Reason  string
	Facts   []Fact
	Stories []Telling
	Blocks  []Block
}

// Telling is a section's use of a story, whose number counts from 1.
type Telling struct {
	Title string
	Story int
}

// Story is a results.Story, as text and as JSON, with the scenario that plays it, if there is one.
type Story struct {
	Lines          []string
	JSON           json.RawMessage
	Scenario, File string
}

// Fact is a named value, and where it came from if that matters.
type Fact struct{ Name, Value, Source string }

// Block is text under a title. In a section it is preformatted, and folded away unless it is Open.
type Block struct {
	Title string
	Lines []string
	Open  bool
}

// Add adds a story, and returns its number.
func (p *Page) Add(story Story) int {
	p.Stories = append(p.Stories, story)
	return len(p.Stories)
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
	//go:embed page.js
	navigation string
)

// Write writes the page. The same page gives the same bytes.
func (p *Page) Write(w io.Writer) error {
	// A browser hashes what it has parsed, and a checkout may have given these files CRLF.
	unix := strings.NewReplacer("\r\n", "\n").Replace
	css, js := unix(style), unix(timeline+player+navigation)
	ids, homes := p.addresses(), p.homes()
	t, err := template.New("page").Funcs(template.FuncMap{
		"text":    markup.Terminal,
		"number":  func(index int) int { return index + 1 },
		"id":      func(section int) string { return ids[section-1] },
		"section": func(number int) *Section { return &p.Sections[number-1] },
		"story":   func(number int) *Story { return &p.Stories[number-1] },
		"home":    func(story int) int { return homes[story] },
		"lines":   func(text string) []string { return strings.Split(strings.TrimSuffix(text, "\n"), "\n") },
		"long":    func(text string) bool { return len(text) > 20 },
		"data":    p.storyData,
		"style":   func() template.CSS { return template.CSS(css) },
		"script":  func() template.JS { return template.JS(js) },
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

// homes gives each story the first section that tells it, where its text stands once.
func (p *Page) homes() map[int]int {
	homes := map[int]int{}
	for i := range slices.Backward(p.Sections) {
		for _, telling := range p.Sections[i].Stories {
			homes[telling.Story] = i + 1
		}
	}
	return homes
}

func (p *Page) storyData() []json.RawMessage {
	data := make([]json.RawMessage, len(p.Stories))
	for i := range p.Stories {
		data[i] = p.Stories[i].JSON
	}
	return data
}

var unsafeInAddress = regexp.MustCompile(`[^A-Za-z0-9._-]+`)

// addresses makes an id of each section's name. One that has to be changed gets
// a digest of the name, so that it does not turn on which others look like it.
func (p *Page) addresses() []string {
	ids, uses := make([]string, len(p.Sections)), map[string]int{}
	for i := range p.Sections {
		name := p.Sections[i].Name
		id := unsafeInAddress.ReplaceAllString(name, "-")
		if id != name {
			id += fmt.Sprintf("-%.3x", sha256.Sum256([]byte(name)))
		}
		if uses[id]++; uses[id] > 1 {
			id += fmt.Sprint("~", uses[id])
		}
		ids[i] = id
	}
	return ids
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
