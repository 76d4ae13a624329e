package databricks

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/engine/remote"
)

// historyPage is a reply of the Query History API.
type historyPage struct {
	Queries       []pastQuery `json:"res"`
	NextPageToken string      `json:"next_page_token"`
	HasNextPage   bool        `json:"has_next_page"`
}

type pastQuery struct {
	Tags []struct{ Key, Value string } `json:"query_tags"`
	Text string                        `json:"query_text"`
}

// anonymous reports whether nothing tells whose the query is, as where a workspace redacts the text.
func (q pastQuery) anonymous() bool {
	return len(q.Tags) == 0 && strings.EqualFold(q.Text, "<redacted>")
}

// mayBe reports whether the query has the tags, or their mark. One that does not say which bot sent it may be from this one.
func (q pastQuery) mayBe(wanted map[string]string) bool {
	if strings.HasPrefix(q.Text, mark(wanted)) {
		return true
	}
	tags := map[string]string{"bot": wanted["bot"]}
	for _, tag := range q.Tags {
		tags[tag.Key] = tag.Value
	}
	for key, value := range wanted {
		if tags[key] != value {
			return false
		}
	}
	return true
}

// Settle waits, since the API can cancel only what was sent through the API.
func (w *warehouse) Settle(ctx context.Context, options engine.SessionOptions) error {
	return w.AwaitQuiet(ctx, options, func() (bool, error) { return w.runs(ctx, remote.Tags(w.Env.Instance, options)) })
}

// runs reports whether the history has an unfinished query with the tags.
func (w *warehouse) runs(ctx context.Context, tags map[string]string) (bool, error) {
	httpPath, _, _ := strings.Cut(strings.TrimSpace(w.settings.HTTPPath), "?")
	for _, status := range []string{"QUEUED", "RUNNING"} { // in this order, a query that moves on is still seen
		query := url.Values{"filter_by.statuses": {status}, "filter_by.warehouse_ids": {path.Base(httpPath)}, "max_results": {"1000"}}
		for more := true; more; {
			page, err := w.history(ctx, query)
			if err != nil {
				return false, err
			}
			if slices.ContainsFunc(page.Queries, func(q pastQuery) bool { return q.mayBe(tags) }) {
				return true, nil
			}
			if slices.ContainsFunc(page.Queries, pastQuery.anonymous) { // it may be ours, unless ours have tags
				if err := w.learnOfTags(ctx); err != nil || w.untagged.Load() {
					return true, err
				}
			}
			more = page.HasNextPage && page.NextPageToken != ""
			query = url.Values{"page_token": {page.NextPageToken}, "max_results": {"1000"}} // the token holds the filter
		}
	}
	return false, nil
}

func (w *warehouse) history(ctx context.Context, query url.Values) (page historyPage, err error) {
	contact, release := context.WithTimeout(ctx, w.Patience.Contact)
	defer release()
	failure := w.rest(contact, http.MethodGet, "/api/2.0/sql/history/queries?"+query.Encode(), nil, func(a answer) bool {
		return a.Status == http.StatusOK && json.Unmarshal(a.Body, &page) == nil
	})
	return page, restError(ctx, "cannot read the query history, to see whether the task's earlier statement still runs", failure)
}
