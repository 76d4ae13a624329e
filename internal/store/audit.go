package store

import (
	"iter"
	"slices"
	"strings"
	"time"

	"medallion-bot/internal/command"
)

var (
	audit      = NewTable[AuditEntry]("audit")   // by Key(id)
	auditIndex = NewTable[uint64]("audit_index") // by each name in an entry, then its id
)

// AuditEntry is one request and what came of it.
type AuditEntry struct {
	ID         uint64           `json:"id"`
	At         time.Time        `json:"at"`
	By         string           `json:"by"`
	Via        string           `json:"via"`
	Text       string           `json:"text,omitempty"`
	Command    *command.Command `json:"command,omitempty"`
	Job        string           `json:"job,omitempty"`
	ApprovedBy string           `json:"approved_by,omitempty"`
	Outcome    string           `json:"outcome"`
	Reason     string           `json:"reason,omitempty"`
	Subject    string           `json:"subject,omitempty"`
}

func auditPrefix(name string) string {
	const longest = 200 // a refused request may hold any text where a name belongs
	return strings.ToLower(name[:min(len(name), longest)]) + "\x00"
}

func (e *AuditEntry) indexKeys() (keys []string) {
	names := []string{e.By, e.ApprovedBy, e.Job, e.Subject}
	if e.Command != nil {
		names = append(names, e.Command.Run)
	}
	for _, name := range names {
		if key := auditPrefix(name) + Key(e.ID); name != "" && !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	return keys
}

// AddAudit appends an entry.
func (tx *Tx) AddAudit(entry AuditEntry) {
	entry.ID = audit.NextID(tx)
	audit.Put(tx, Key(entry.ID), entry)
	for _, key := range entry.indexKeys() {
		auditIndex.Put(tx, key, entry.ID)
	}
}

// AuditBefore yields the entries older than an id, newest first: all, or those in which name is a person, the job or the run.
func (tx *Tx) AuditBefore(before uint64, name string) iter.Seq[AuditEntry] {
	return func(yield func(AuditEntry) bool) {
		if name == "" {
			for _, entry := range audit.Backward(tx, "", Key(before)) {
				if !yield(entry) {
					return
				}
			}
			return
		}
		for _, id := range auditIndex.Backward(tx, auditPrefix(name), Key(before)) {
			if entry, found := audit.Get(tx, Key(id)); found && !yield(entry) {
				return
			}
		}
	}
}

func (tx *Tx) expiredAudit(cutoff time.Time) (removals []Removal) {
	for key, entry := range audit.All(tx, "") {
		if !entry.At.Before(cutoff) {
			break
		}
		indexKeys := entry.indexKeys()
		removals = append(removals, func(tx *Tx) {
			audit.Delete(tx, key)
			for _, indexKey := range indexKeys {
				auditIndex.Delete(tx, indexKey)
			}
		})
	}
	return removals
}
