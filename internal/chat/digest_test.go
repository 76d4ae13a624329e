package chat_test

import (
	"testing"
	"time"
)

func TestTheDigestIsPostedOnceASlotThroughRestarts(t *testing.T) {
	inWorld(t, signedHTTP+`, digest: {cron: "0 2 * * *", timezone: Europe/Madrid}`, func(w *world) { // the clock starts at 01:00 there
		w.pass(59 * time.Minute)
		w.roots(data, 0)
		w.pass(2 * time.Minute)
		w.shows(w.roots(data, 1)[0], "Nothing needs a person")
		w.restart()
		w.pass(time.Hour)
		w.roots(data, 1)

		w.stop()
		w.pass(49 * time.Hour)
		w.Restart()
		w.startChat()
		w.pass(time.Hour)
		w.roots(data, 2)
	})
}
