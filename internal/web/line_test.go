package web

import (
	"testing"
	"time"

	"medallion-bot/internal/view"
)

func TestALineStaysText(t *testing.T) {
	r := newRenderer("/bot", time.UTC)
	for want, span := range map[string]view.Span{
		`&lt;b&gt;&amp;`: {Text: "<b>&"},
		`<a href="/bot/jobs/a&#34;b"><span class="literal">&lt;i&gt;</span></a>`: {Text: "<i>", Style: view.Literal, Page: `/jobs/a"b`},
		`<a href="https://example.com/?a&amp;b">out</a>`:                         {Text: "out", URL: "https://example.com/?a&b"},
		`<span class="badge s-&#34;">&lt;</span>`:                                {Text: "<", State: `"`},
		`say <code>&lt;x&gt;</code>`:                                             {Text: "say `<x>`", Style: view.Sentence},
		`no link`:                                                                {Text: "no link", Page: "javascript:1", URL: "javascript://1"},
	} {
		if got := string(r.line(view.Line{span})); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
