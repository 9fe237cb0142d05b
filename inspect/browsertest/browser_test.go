package browsertest

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"
)

// patience only turns a hang into a failure; no test depends on speed.
const patience = 2 * time.Minute

// startBrowser starts a Chromium that ends with the test.
func startBrowser(t *testing.T) context.Context {
	t.Helper()
	path, err := exec.LookPath("chromium")
	if err != nil && os.Getenv("ROWSTORE_REQUIRE_BROWSER") == "" {
		t.Skip("chromium is not on PATH: install it to test the inspector's page")
	}
	require.NoError(t, err, "ROWSTORE_REQUIRE_BROWSER is set")

	opts := slices.Concat(chromedp.DefaultExecAllocatorOptions[:], []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(path),
		chromedp.DisableGPU,
		chromedp.WSURLReadTimeout(patience),
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-component-update", true),
		// Each of these would start a process or rebuild a frame for every page.
		chromedp.Flag("disable-site-isolation-trials", true),
		chromedp.Flag("disable-features", "Translate,BackForwardCache,RenderDocument,WebUIOmniboxPopup,WebUIOmniboxAimPopup"),
		// Chromium's sandbox refuses to run as root.
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
	})
	allocator, stopAllocator := chromedp.NewExecAllocator(context.Background(), opts...)
	t.Cleanup(stopAllocator)
	browser, stop := chromedp.NewContext(allocator)
	t.Cleanup(stop)
	require.NoError(t, chromedp.Do(browser))
	return browser
}

// A tab drives one page, and fails its test on any error.
type tab struct {
	t   *testing.T
	ctx context.Context
}

// visit loads a page in a tab, and leaves it when the test ends. It fails the test if the
// console gets an exception, a policy violation or any other complaint, except those
// whose source is listed as expected.
func visit(browser context.Context, t *testing.T, url string, expectedSources ...string) tab {
	t.Helper()
	listening, stop := context.WithCancel(browser)
	messages := chromedp.Console(listening)
	done := make(chan []string)
	go func() {
		var complaints []string
		for message, err := range messages {
			if err != nil {
				break
			}
			if message.Type != chromedp.ConsoleDebug && !slices.Contains(expectedSources, message.Source) {
				complaints = append(complaints, message.String()+" "+message.URL)
			}
		}
		done <- complaints
	}()

	p := tab{t, browser}
	t.Cleanup(func() {
		defer stop()
		p.do(chromedp.Navigate("about:blank"))
		stop()
		require.Empty(t, <-done, "the browser's console")
	})
	p.do(chromedp.EmulateViewport(1360, 1000), chromedp.Navigate(url))
	return p
}

// open loads a page afresh, even if its address differs from the present one only in the fragment.
func (p tab) open(url string) {
	p.t.Helper()
	p.do(chromedp.Navigate("about:blank"), chromedp.Navigate(url))
}

func (p tab) do(steps ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, patience)
	defer cancel()
	require.NoError(p.t, chromedp.Do(ctx, steps...))
}

func eval[T any](p tab, expression string) T {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, patience)
	defer cancel()
	value, err := chromedp.Run(ctx, chromedp.Evaluate[T](expression))
	require.NoError(p.t, err, expression)
	return value
}

// await polls until the JavaScript expression is true.
func (p tab) await(expression string) {
	p.t.Helper()
	for deadline := time.Now().Add(patience); !eval[bool](p, "Boolean("+expression+")"); {
		if time.Now().After(deadline) {
			require.FailNow(p.t, "never true: "+expression, eval[string](p, "location.hash + '\\n' + document.body.innerText"))
		}
		time.Sleep(20 * time.Millisecond)
	}
}

func node(selector string) string { return fmt.Sprintf("document.querySelector(%q)", selector) }

// shows waits until the first match of selector is visible and has exactly this text.
func (p tab) shows(selector, text string) {
	p.t.Helper()
	p.await(fmt.Sprintf("%s?.checkVisibility() && %[1]s.textContent === %q", node(selector), text))
}

// mentions waits until the first match of selector is visible and contains the text.
func (p tab) mentions(selector, text string) {
	p.t.Helper()
	p.await(fmt.Sprintf("%s?.checkVisibility() && %[1]s.textContent.includes(%q)", node(selector), text))
}

func (p tab) counts(selector string, n int) {
	p.t.Helper()
	p.await(fmt.Sprintf("document.querySelectorAll(%q).length === %d", selector, n))
}

func (p tab) urlHas(key, value string) {
	p.t.Helper()
	p.await(fmt.Sprintf("(new URLSearchParams(location.hash.slice(1)).get(%q) ?? '') === %q", key, value))
}

// press focuses an element and types. Unlike a click, it cannot miss while the layout settles.
func (p tab) press(selector, keys string) {
	p.t.Helper()
	p.await(fmt.Sprintf(`(e => e && e.ariaDisabled !== "true" && (e.focus(), document.activeElement === e))(%s)`, node(selector)))
	p.do(chromedp.KeyEvent(keys))
}

// point returns the place at the given fraction of an element's width.
func (p tab) point(selector string, fraction float64) (x, y float64) {
	p.t.Helper()
	p.await(node(selector) + "?.checkVisibility()")
	box := eval[[]float64](p, fmt.Sprintf(
		"(e => (e.scrollIntoView({block: 'nearest'}), (b => [b.x, b.y, b.width, b.height])(e.getBoundingClientRect())))(%s)", node(selector)))
	return box[0] + fraction*box[2], box[1] + box[3]/2
}

func (p tab) click(selector string) {
	p.t.Helper()
	p.do(chromedp.MouseClickXY(p.point(selector, 0.5)))
}

// enter replaces the text of a box, and submits it.
func (p tab) enter(selector, text string) {
	p.t.Helper()
	p.press(selector, "")
	eval[bool](p, node(selector)+".select(), true")
	_, err := chromedp.Call(p.ctx, input.InsertText, input.InsertTextParams{Text: text})
	require.NoError(p.t, err)
	p.do(chromedp.KeyEvent(kb.Enter))
}

func (p tab) holds(selector, value string) {
	p.t.Helper()
	p.await(fmt.Sprintf("%s.value === %q", node(selector), value))
}

func (p tab) hides(selector string) {
	p.t.Helper()
	p.await("!" + node(selector) + ".checkVisibility()")
}

// refresh does what the next poll would, without the wait, and without moving the focus.
func (p tab) refresh() {
	p.t.Helper()
	eval[bool](p, node("#refresh")+".click(), true")
}

// follow goes to a fragment as a pasted link would.
func (p tab) follow(fragment string) {
	p.t.Helper()
	eval[string](p, fmt.Sprintf("location.hash = %q", fragment))
}
