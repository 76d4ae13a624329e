package outbox_test

import (
	"strings"
	"testing"
	"time"

	. "medallion-bot/internal/testrig/chattest"
)

var kpi = JobFile("kpi", `  notify: {mention: [on-call]}
  tasks:
    - name: kpi
      type: post
      datasource: warehouse
      title: Sales <!here>
      chart: bar
      query: SELECT '<!channel> ' || repeat(chr(96), 3) || repeat('&', 80) AS "<@U0LEAD>", n AS sales FROM range(60) AS r(n)
`)

func TestAPostReachesItsThreadOrChannelOnce(t *testing.T) {
	InWorld(t, SignedHTTP, func(w *World) {
		w.WriteJob("kpi", kpi)
		thread := w.Thread(w.Ask(Lead, "run kpi"), 3)
		w.Shows(thread[0], "posted 50 rows", "!more than")
		w.Shows(thread[1], "sales", "more than these 50 rows", "… and ")
		if pings := thread[1].Pings(); len(pings) > 0 || strings.Count(thread[1].Shown(), "```")%2 != 0 {
			t.Errorf("the post pings %q, or a cell ends its block", pings)
		}

		// The bot stops at several points of the delivery.
		for stop := range 4 {
			before := len(w.Slack.Posts(Data))
			w.StopChat()
			w.Unattended(RunOn("kpi", ""))
			w.StartChat()
			w.Pass(time.Duration(stop) * 400 * time.Millisecond)
			w.RestartAll()
			w.Pass(time.Minute)
			posts := w.Exactly(2, w.Slack.Posts(Data)[before:])
			if posts[0].Thread != "" || posts[1].Thread != posts[0].TS {
				t.Errorf("the table is no root, or the chart is not under it: %s", Transcript(posts))
			}
		}
		w.Drained()
	})
}
