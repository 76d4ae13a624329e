package store

import (
	"fmt"
	"time"

	"medallion-bot/internal/mail"
)

// Outbox holds what Slack is owed, by notice id.
var Outbox = NewTable[mail.Notice]("outbox")

// What came in from Slack, and the failures of unattended jobs.
var (
	Inbox      = NewTable[mail.Letter]("inbox")       // unanswered, by letter id
	LetterKeys = NewTable[time.Time]("letter_keys")   // when each letter first came, answered or not
	Incidents  = NewTable[mail.Incident]("incidents") // by incident id
)

// AddLetter gives a letter its id and puts it in the inbox, unless a copy of it came before.
func (tx *Tx) AddLetter(letter mail.Letter, now time.Time) {
	if LetterKeys.Has(tx, letter.Key) {
		return
	}
	LetterKeys.Put(tx, letter.Key, now)
	letter.ID = fmt.Sprintf("%012d", Inbox.NextID(tx))
	Inbox.Put(tx, letter.ID, letter)
}

// AddNotice gives a notice its id, and puts it in the outbox.
func (tx *Tx) AddNotice(notice mail.Notice) mail.Notice {
	notice.ID = fmt.Sprintf("%012d", Outbox.NextID(tx))
	Outbox.Put(tx, notice.ID, notice)
	return notice
}
