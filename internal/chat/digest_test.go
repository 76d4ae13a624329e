package chat_test

import (
	"testing"
	"time"

	. "medallion-bot/internal/testrig/chattest"
)

func TestTheDigestIsPostedOnceASlotThroughRestarts(t *testing.T) {
	InWorld(t, SignedHTTP+`, digest: {cron: "0 2 * * *", timezone: Europe/Madrid}`, func(w *World) { // the clock starts at 01:00 there
		w.Pass(59 * time.Minute)
		w.Roots(Data, 0)
		w.Pass(2 * time.Minute)
		w.Shows(w.Roots(Data, 1)[0], "Nothing needs a person")
		w.RestartAll()
		w.Pass(time.Hour)
		w.Roots(Data, 1)

		w.StopChat()
		w.Pass(49 * time.Hour)
		w.Restart()
		w.StartChat()
		w.Pass(time.Hour)
		w.Roots(Data, 2)
	})
}
