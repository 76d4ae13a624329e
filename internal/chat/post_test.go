package chat_test

import (
	"strings"
	"testing"
	"time"
)

var kpi = jobFile("kpi", `  notify: {mention: [on-call]}
  tasks:
    - name: kpi
      type: post
      datasource: warehouse
      title: Sales <!here>
      chart: bar
      query: SELECT '<!channel> ' || repeat(chr(96), 3) || repeat('&', 80) AS "<@U0LEAD>", n AS sales FROM range(60) AS r(n)
`)

func TestAPostReachesItsThreadOrChannelOnce(t *testing.T) {
	inWorld(t, signedHTTP, func(w *world) {
		w.WriteJob("kpi", kpi)
		thread := w.thread(w.ask(lead, "run kpi"), 3)
		w.shows(thread[0], "posted 50 rows", "!more than")
		w.shows(thread[1], "sales", "more than these 50 rows", "… and ")
		if pings := thread[1].Pings(); len(pings) > 0 || strings.Count(thread[1].Shown(), "```")%2 != 0 {
			t.Errorf("the post pings %q, or a cell ends its block", pings)
		}

		// The bot stops at several points of the delivery.
		for stop := range 4 {
			before := len(w.slack.Posts(data))
			w.stop()
			w.unattended(runOn("kpi", ""))
			w.startChat()
			w.pass(time.Duration(stop) * 400 * time.Millisecond)
			w.restart()
			w.pass(time.Minute)
			posts := w.exactly(2, w.slack.Posts(data)[before:])
			if posts[0].Thread != "" || posts[1].Thread != posts[0].TS {
				t.Errorf("the table is no root, or the chart is not under it: %s", transcript(posts))
			}
		}
		w.drained()
	})
}
