package chat_test

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"testing"

	"medallion-bot/internal/chat"
	"medallion-bot/internal/chat/slackapi"
	. "medallion-bot/internal/testrig/chattest"
	"medallion-bot/internal/testrig/coretest"
	"medallion-bot/internal/testrig/slackfake"
)

// BenchmarkMentionToFinalState sends mentions over a real socket as fast as they are acknowledged, and waits for every final state.
func BenchmarkMentionToFinalState(b *testing.B) {
	fake, err := slackfake.New(slackfake.Options{})
	if err != nil {
		b.Fatal(err)
	}
	defer fake.Close()
	fake.SetUser(slackfake.User{ID: Lead})
	bot := coretest.Start(b, fmt.Sprintf("users: {lead: {role: admin, slack: %s}}\nslack: {bot_token: %s, channel: %s, api_url: %q, %s}\n",
		Lead, slackfake.BotToken, Data, fake.APIURL(), SocketMode), Jobs)
	ctx, stop := context.WithCancel(b.Context())
	var running sync.WaitGroup
	running.Go(func() {
		chat.New(bot.Config, bot.Dispatcher, slog.New(slog.DiscardHandler), func(o *slackapi.Options) { o.Unpaced = true }).Run(ctx)
	})
	defer running.Wait()
	defer stop()

	b.ResetTimer()
	roots := make([]string, b.N)
	for i := range roots {
		mention := fake.Mention(Lead, Data, "", "run quick")
		if err := fake.Send(ctx, mention); err != nil {
			b.Fatal(err)
		}
		roots[i] = mention.TS
	}
	for _, root := range roots {
		if err := fake.Wait(ctx, func() bool {
			replies := fake.Replies(Data, root)
			return len(replies) == 1 && strings.Contains(replies[0].Text, "Completed")
		}); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(fake.Calls("chat.postMessage")+fake.Calls("chat.update"))/float64(b.N), "calls/op")
}
