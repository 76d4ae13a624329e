package store

import (
	"iter"
	"math"
	"slices"
	"sort"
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

// AuditBefore yields the entries older than an id, newest first, in which each name that is not empty is a person, the job or the run.
func (tx *Tx) AuditBefore(before uint64, names ...string) iter.Seq[AuditEntry] {
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == "" })
	return func(yield func(AuditEntry) bool) {
		if len(names) == 0 {
			for _, entry := range audit.Backward(tx, "", Key(before)) {
				if !yield(entry) {
					return
				}
			}
			return
		}
		for id := tx.sharedAudit(before, names); id != 0; id = tx.sharedAudit(id, names) {
			if entry, found := audit.Get(tx, Key(id)); found && !yield(entry) {
				return
			}
		}
	}
}

// sharedAudit finds the greatest id below before that the index has under every name, or 0. Each name skips what the last one lacks.
func (tx *Tx) sharedAudit(before uint64, names []string) uint64 {
	id := before - 1
	for turn, agreeing := 0, 0; agreeing < len(names) && id != 0; turn, agreeing = turn+1, agreeing+1 {
		if next, _ := auditIndex.Last(tx, auditPrefix(names[turn%len(names)]), Key(id+1)); next != id {
			id, agreeing = next, 0
		}
	}
	return id
}

// AuditFrom returns the id at which the entries from a moment on begin, or would.
func (tx *Tx) AuditFrom(moment time.Time) uint64 {
	newest, _ := audit.Last(tx, "", Key(math.MaxUint64))
	return 1 + uint64(sort.Search(int(newest.ID), func(i int) bool {
		entry, _ := audit.Get(tx, Key(uint64(i+1))) // one that was pruned counts as old
		return !entry.At.Before(moment)
	}))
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
