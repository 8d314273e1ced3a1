//go:build browser

package results_test

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ackcheck/ackcheck/results"
)

// tab is a report, opened from a file in headless Chromium.
type tab struct {
	t   *testing.T
	ctx context.Context

	mu sync.Mutex
	// complaints are console messages, exceptions, dialogs, and requests for anything but the file.
	complaints []string
	loaded     bool
}

func openTab(t *testing.T, r *results.Report) *tab {
	chromium, err := exec.LookPath(cmp.Or(os.Getenv("CHROMIUM"), "chromium"))
	require.NoError(t, err, "install Chromium, or set CHROMIUM to its path")
	file := filepath.Join(t.TempDir(), "report.html")
	require.NoError(t, os.WriteFile(file, []byte(rendered(t, r.WriteHTML)), 0o644))
	address := (&url.URL{Scheme: "file", Path: filepath.ToSlash(file)}).String()

	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(chromium), chromedp.DisableGPU,
		chromedp.WindowSize(1200, 1100), chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true))
	ctx, cancelDeadline := context.WithTimeout(context.Background(), 5*time.Minute) // Only so that a hang ends.
	ctx, cancelBrowser := chromedp.NewExecAllocator(ctx, options...)
	ctx, cancelTab := chromedp.NewContext(ctx)
	t.Cleanup(func() { cancelTab(); cancelBrowser(); cancelDeadline() })

	b := &tab{t: t, ctx: ctx}
	require.NoError(t, chromedp.Listen(ctx, func(event any) {
		b.mu.Lock()
		defer b.mu.Unlock()
		switch e := event.(type) {
		case *network.EventRequestWillBeSent:
			if e.Request.URL == address {
				b.loaded = true
			} else if e.Request.URL != "data:," {
				b.complaints = append(b.complaints, "request for "+e.Request.URL)
			}
		case *runtime.EventExceptionThrown:
			b.complaints = append(b.complaints, (&chromedp.ExceptionError{ExceptionDetails: e.ExceptionDetails}).Error())
		case *runtime.EventConsoleAPICalled:
			b.complaints = append(b.complaints, fmt.Sprint("console.", e.Type))
		case *log.EventEntryAdded:
			b.complaints = append(b.complaints, e.Entry.Text)
		case *page.EventJavascriptDialogOpening:
			b.complaints = append(b.complaints, "dialog: "+e.Message)
		}
	}))
	b.do(chromedp.Navigate(address))
	return b
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	require.NoError(b.t, chromedp.Do(b.ctx, steps...))
}

func (b *tab) eval(expression string) string {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")"))
	require.NoError(b.t, err)
	return value
}

func (b *tab) waitFor(condition string) {
	b.t.Helper()
	for b.eval(condition) != "true" {
		time.Sleep(10 * time.Millisecond)
	}
}

// texts returns the text of every visible element that the selector matches.
func (b *tab) texts(selector string) []string {
	b.t.Helper()
	texts, err := chromedp.Run(b.ctx, chromedp.Evaluate[[]string](
		fmt.Sprintf("[...document.querySelectorAll(%q)].filter(e => e.checkVisibility()).map(e => e.textContent)", selector)))
	require.NoError(b.t, err)
	return texts
}

func (b *tab) heard() []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	require.True(b.t, b.loaded, "requests are not being seen")
	return slices.Clone(b.complaints)
}

func TestBrowserStepsThroughAStory(t *testing.T) {
	r := saved(t)
	story := r.Cells[1].Counterexample.Story
	b := openTab(t, r)
	assert.Equal(t, []string{"no loss", "LOST (3)"}, b.texts("#grid a"))
	assert.Empty(t, b.texts("section"))

	b.do(chromedp.Click("#grid a.bad"), chromedp.WaitVisible("#s2 .next"))
	assert.Subset(t, b.texts("svg text"), []string{"broker 1", "broker 2", "broker 3", "leader", "in ISR", "power-loss", "high watermark"})
	assert.Len(t, b.texts("svg polyline"), len(story.Replicas))
	for i, m := range story.Moments {
		require.Equal(t, []string{fmt.Sprintf("Step %d of %d: %s", i+1, len(story.Moments), m.Text)}, b.texts(".now"))
		for lane, replica := range m.Replicas {
			column := fmt.Sprintf(":nth-child(%d)", lane+2)
			assert.Equal(t, []string{fmt.Sprint(replica.LogEnd)}, b.texts(".logs tfoot td"+column))
			assert.Equal(t, slices.Contains(replica.Records, story.Record), len(b.texts(".logs .followed"+column)) == 1)
			assert.Equal(t, m.Leader == story.Replicas[lane], slices.Contains(b.texts(".logs thead th"+column+" small"), "leader"))
		}
		b.do(chromedp.Click("#s2 .next"))
	}
	assert.Len(t, b.texts(".logs .gone"), len(story.Replicas), "every copy is marked as gone")
	assert.Empty(t, b.heard())
}

func TestBrowserWorksByKeyboard(t *testing.T) {
	b := openTab(t, saved(t))
	b.do(chromedp.KeyEvent(kb.Tab + kb.Tab + kb.Enter))
	b.waitFor(`document.activeElement.id === "s2" && document.querySelector(".now") !== null`)
	for _, c := range []struct{ keys, want string }{
		{kb.ArrowRight + kb.ArrowRight + kb.ArrowLeft, "Step 2 of"}, {kb.End, "LOST: "}, {kb.Home + kb.ArrowLeft, "Step 1 of"},
	} {
		b.do(chromedp.KeyEvent(c.keys))
		assert.Contains(t, b.texts(".now")[0], c.want)
	}
	b.do(chromedp.KeyEvent(kb.Escape))
	b.waitFor(`document.activeElement.matches("#grid a.bad")`)
	assert.Empty(t, b.texts("section"))
	assert.Empty(t, b.heard())
}

func TestBrowserFollowsTheColourScheme(t *testing.T) {
	b := openTab(t, saved(t))
	for scheme, want := range map[string]string{"light": "rgb(255, 255, 255)", "dark": "rgb(15, 19, 25)"} {
		_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
		})
		require.NoError(t, err)
		assert.Equal(t, want, b.eval("getComputedStyle(document.body).backgroundColor"))
	}
}

func TestBrowserShowsNamesAsText(t *testing.T) {
	b := openTab(t, hostile(t))
	b.do(chromedp.WaitVisible("#s1 .next"))
	for _, selector := range []string{"h2", ".now", ".steps li", ".logs .followed"} {
		assert.Contains(t, strings.Join(b.texts(selector), "\n"), hostileName, selector)
	}
	assert.Equal(t, "2,0", b.eval("[document.scripts.length, document.images.length]"))
	assert.Empty(t, b.heard())

	// Were markup to get in all the same, the page's policy refuses it, and the test hears that.
	b.eval(`document.body.insertAdjacentHTML("beforeend", "<img src=missing.png>")`)
	for !strings.Contains(strings.Join(b.heard(), "\n"), "Content Security Policy") {
		b.do(chromedp.Sleep(10 * time.Millisecond))
	}
}
