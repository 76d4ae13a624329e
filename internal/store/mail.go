package store

import (
	"fmt"
	"time"

	"medallion-bot/internal/mail"
)

// Outbox holds what is still to be sent to Slack, by notice id.
var Outbox = NewTable[mail.Notice]("outbox")

// What came in from Slack, and the failures of unattended jobs.
var (
	Inbox     = NewTable[mail.Incoming]("inbox")     // unanswered, by message id
	InboxKeys = NewTable[time.Time]("letter_keys")   // when each message first came, answered or not
	Incidents = NewTable[mail.Incident]("incidents") // by incident id
)

// AddIncoming gives a message its id and puts it in the inbox, unless a copy of it came before.
func (tx *Tx) AddIncoming(message mail.Incoming, now time.Time) {
	if InboxKeys.Has(tx, message.Key) {
		return
	}
	InboxKeys.Put(tx, message.Key, now)
	message.ID = fmt.Sprintf("%012d", Inbox.NextID(tx))
	Inbox.Put(tx, message.ID, message)
}

// AddNotice gives a notice its id, and puts it in the outbox.
func (tx *Tx) AddNotice(notice mail.Notice) mail.Notice {
	notice.ID = fmt.Sprintf("%012d", Outbox.NextID(tx))
	Outbox.Put(tx, notice.ID, notice)
	return notice
}
