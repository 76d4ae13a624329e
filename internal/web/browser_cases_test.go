package web

import (
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

func (b browser) middleOf(selector string) (x, y float64) {
	at := get(b, chromedp.Evaluate[[2]float64](`(box => [box.x + box.width / 2, box.y + box.height / 2])(
		document.querySelector("`+selector+`").getBoundingClientRect())`))
	return at[0], at[1]
}

func TestTheSecondHalfOfADoubleClickPressesNothing(t *testing.T) {
	r := start(t, "")
	r.say("run sales with day = 1995-03-12")
	b := r.browse("/runs/1")
	b.do(chromedp.EmulateViewport(1200, 700))
	// With the clock stopped, any click in the same place is part of a double click, however slow the machine.
	const stopClock = `(Date.now = () => 1, true)`
	reached, _ := r.Hold("'loading'")
	b.want(stopClock)
	x, y := b.middleOf(".heading button")
	b.arrive(chromedp.MouseClickXY(x, y))
	<-reached
	b.want(stopClock + ` && document.elementFromPoint(...Object.values(JSON.parse(sessionStorage.press)).slice(1)).textContent == "Cancel"`)
	b.want(`(addEventListener("submit", () => window.sent = true), true)`)
	b.do(chromedp.MouseClickXY(x, y))
	b.want(`!window.sent && document.title.includes("run 2 running")`)

	r.say("cancel 2")
	b.see("h1 .s-cancelled")
	b.want(`document.querySelector(".heading .settling") != null`)
	b.photograph("cancelled")
	r.wantRuns(2)
}

func TestAFormIsFilledInByKeyboardAndSurvivesBack(t *testing.T) {
	r := start(t, "")
	b := r.browse("/jobs/sales")
	b.arrive(chromedp.SendKeys(chromedp.CSS(`#run-form [name="p.day"]`), "03/15/95"+kb.Enter))
	b.see("[aria-invalid]:focus")
	b.want(`document.activeElement.value == "03/15/95" && (document.activeElement.select(), true)`)
	b.photograph("refused")
	b.do(chromedp.KeyEvent("1995-03-15" + kb.Tab + "f" + kb.Tab + " | " + kb.Tab + "s"))
	b.follow("#run-form [value=plan]")
	b.follow("main .lead")
	b.see("h1 .s-completed")
	const asTyped = `(form => form["p.day"].value + form["p.mode"].value + form["p.note"].value + form.task.value)(
		document.forms["run-form"]) == "1995-03-15full | silver-sales"`
	b.backTo("Plan")
	b.backTo("sales")
	b.want(asTyped)
	b.want(`(calendar => (calendar.value = "1996-02-29", calendar.dispatchEvent(new Event("change", {bubbles: true})), calendar.previousElementSibling.value))(
		document.querySelector("#run-form [type=date]")) == "1996-02-29"`)
	r.wantRuns(1)
}

// backTo presses the browser's Back. A page that the browser kept gives no sign of loading, so this asks until it is there.
func (b browser) backTo(heading string) {
	b.t.Helper()
	b.want(`(setTimeout(() => history.back()), true)`)
	for there := false; !there; {
		there, _ = chromedp.Run(b.ctx, chromedp.Evaluate[bool](`document.readyState == "complete" && document.querySelector("h1")?.textContent == "`+heading+`"`))
		if err := b.ctx.Err(); err != nil {
			b.t.Fatal(err)
		}
	}
}

func TestTheBrowserGivesItsZone(t *testing.T) {
	r := start(t, "")
	b := r.browse("/")
	if _, err := chromedp.Call(b.ctx, emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: "Asia/Tokyo"}); err != nil {
		t.Fatal(err)
	}
	b.do(chromedp.Navigate(r.url + "/login?token=any"))
	b.do(chromedp.Navigate(r.url + "/"))
	b.want(`document.querySelector("main").textContent.includes(" JST")`)
}

// faintText lists the text whose contrast with all that lies behind it is under 4.5:1.
const faintText = `(() => {
	const paint = new OffscreenCanvas(1, 1).getContext("2d", {willReadFrequently: true});
	const lightness = (colours) => {
		for (paint.fillStyle of colours) paint.fillRect(0, 0, 1, 1);
		const [r, g, b] = [...paint.getImageData(0, 0, 1, 1).data].map(c => (c /= 255) <= .04045 ? c / 12.92 : ((c + .055) / 1.055) ** 2.4);
		return .2126 * r + .7152 * g + .0722 * b + .05;
	};
	const faint = new Set();
	for (const element of document.querySelectorAll("body *:not(title, option)")) {
		if (!element.matches(".mark") && ![...element.childNodes].some(node => node.nodeType == Node.TEXT_NODE && node.data.trim())) continue;
		const style = getComputedStyle(element), behind = [], box = element.closest(".node")?.querySelector("rect");
		for (let around = element; around; around = around.parentElement) behind.unshift(getComputedStyle(around).backgroundColor);
		if (box) behind.push(getComputedStyle(box).fill);
		const ratio = lightness(behind) / lightness([...behind, box ? style.fill : style.color]);
		if (Math.max(ratio, 1 / ratio) < 4.5 || style.opacity < 1 && !element.matches(".mark")) faint.add(element.outerHTML.slice(0, 80));
	}
	return [...faint].join("\n");
})()`
