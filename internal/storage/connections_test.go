package storage_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"medallion-bot/internal/storage"
)

func TestPollsShareTheirConnections(t *testing.T) {
	const polls, glob = 20, "s3://landing/*.csv"
	var mu sync.Mutex
	clients := map[string]bool{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		clients[r.RemoteAddr] = true
		_, _ = io.WriteString(w, "<ListBucketResult></ListBucketResult>")
	}))
	defer server.Close()
	settings := []storage.Settings{{Bucket: "landing", Region: "us-east-1", Endpoint: server.URL, AccessKey: "a", SecretKey: "b"}}
	for range polls {
		bucket, err := storage.Open(settings, glob)
		if err == nil {
			_, err = bucket.List(t.Context(), glob)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	mu.Lock()
	defer mu.Unlock()
	if len(clients) > polls/2 {
		t.Errorf("%d polls opened %d connections", polls, len(clients))
	}
}

func TestAListingThatNeverEndsStopsAtItsLimit(t *testing.T) {
	const glob = "s3://landing/*.csv"
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "<ListBucketResult><IsTruncated>true</IsTruncated><NextContinuationToken>more</NextContinuationToken>"+
			"<Contents><Key>a.csv</Key></Contents></ListBucketResult>")
	}))
	defer server.Close()
	bucket, err := storage.Open([]storage.Settings{{Bucket: "landing", Region: "us-east-1", Endpoint: server.URL, AccessKey: "a", SecretKey: "b"}}, glob)
	if err == nil {
		_, err = bucket.ListAtMost(t.Context(), glob, 3)
	}
	if err == nil || !strings.Contains(err.Error(), "limit of 3 files") {
		t.Errorf("got %v", err)
	}
}
