package page

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"regexp"
	"strings"

	"github.com/ackcheck/ackcheck/internal/page/markup"
)

//go:embed assets
var assets embed.FS

// asset has Unix line ends: a browser hashes what it has parsed, and a checkout may have given the file CRLF.
func asset(name string) string {
	data, _ := assets.ReadFile("assets/" + name) // It is compiled in.
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}

// writeHTML writes the site as one file that needs nothing else.
func (d *Document) writeHTML(w io.Writer) error {
	css, js := asset("page.css"), asset("timeline.js")+asset("player.js")+asset("page.js")
	sections := d.Site.Sections
	ids := addresses(sections)
	stories, homes := gather(sections)
	t, err := template.New("page").Funcs(template.FuncMap{
		"text":    markup.Terminal,
		"number":  func(index int) int { return index + 1 },
		"id":      func(section int) string { return ids[section-1] },
		"section": func(number int) *Section { return &sections[number-1] },
		"title":   func() string { return d.Title },
		"home":    func(story *Story) home { return homes[story] },
		"lines":   func(text string) []string { return strings.Split(strings.TrimSuffix(text, "\n"), "\n") },
		"long":    func(text string) bool { return len(text) > 20 },
		"data":    func() []any { return stories },
		"style":   func() template.CSS { return template.CSS(css) },
		"script":  func() template.JS { return template.JS(js) },
		// The policy lets the page run its own script and style, and fetch nothing.
		"policy": func() string {
			return fmt.Sprintf("default-src 'none'; img-src data:; style-src %s; script-src %s", digest(css), digest(js))
		},
	}).Parse(asset("page.html"))
	if err != nil {
		return err
	}
	return t.Execute(w, d.Site)
}

// home is a story's number, and that of the first section to tell it, where its text stands once.
type home struct{ Story, Section int }

// gather returns what the player needs of each story, and where each is.
func gather(sections []Section) ([]any, map[*Story]home) {
	stories, homes := []any{}, map[*Story]home{}
	for i := range sections {
		for _, telling := range sections[i].Stories {
			if _, seen := homes[telling.Story]; !seen {
				stories = append(stories, telling.Story.Moments)
				homes[telling.Story] = home{Story: len(stories), Section: i + 1}
			}
		}
	}
	return stories, homes
}

var unsafeInAddress = regexp.MustCompile(`[^A-Za-z0-9._-]+`)

// addresses makes an id of each section's name. One that has to be changed gets
// a digest of the name, so that it does not turn on which others look like it.
func addresses(sections []Section) []string {
	ids, uses := make([]string, len(sections)), map[string]int{}
	for i := range sections {
		name := sections[i].Name
		id := unsafeInAddress.ReplaceAllString(name, "-")
		if id != name {
			id += fmt.Sprintf("-%.3x", sha256.Sum256([]byte(name)))
		}
		uses[id]++
		if uses[id] > 1 {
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
