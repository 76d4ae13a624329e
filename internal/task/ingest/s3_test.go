package ingest

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/storage"
	"medallion-bot/internal/testrig"
	"medallion-bot/internal/testrig/enginetest"
	"medallion-bot/internal/testrig/tasktest"
)

// fromBucket runs a task on the objects that a glob matches, and checks that it leaves no copy behind.
func fromBucket(w *tasktest.Warehouse, bucket storage.Settings, glob string) (string, error) {
	w.T.Helper()
	work := w.Work(fmt.Sprintf("type: ingest, target: '@bronze', files: 's3://%s/%s'", bucket.Bucket, glob))
	work.Storage = []storage.Settings{bucket}
	outcome, err := w.Attempt(work, nil)
	if left, _ := filepath.Glob(work.DataDir + "/ingest/*"); left != nil {
		w.T.Errorf("%s was left behind", left)
	}
	return tasktest.Summary(outcome), err
}

// through puts a proxy before the real server, so that a test can act between two requests or spoil a reply.
func through(t testing.TB, bucket storage.Settings, before func(*http.Request), after func(*http.Response) error) storage.Settings {
	server, _ := url.Parse(bucket.Endpoint)
	proxy := httptest.NewServer(&httputil.ReverseProxy{ModifyResponse: after, FlushInterval: -1, Rewrite: func(r *httputil.ProxyRequest) {
		before(r.Out)
		r.SetURL(server)
		r.Out.Host = r.In.Host // it is signed
	}})
	t.Cleanup(proxy.Close)
	bucket.Endpoint = proxy.URL
	return bucket
}

func TestS3(t *testing.T) {
	t.Parallel()
	server, datasource := testrig.S3(t), tasktest.Engines["duckdb"](t)
	lake := storage.Settings{
		Name: "lake", Bucket: server.Bucket, Region: server.Region, Endpoint: server.Endpoint, AccessKey: server.AccessKey, SecretKey: server.SecretKey,
	}
	put := func(key, content string) { server.Put(t, key, strings.NewReader(content)) }
	loads := func(w *tasktest.Warehouse, bucket storage.Settings, glob, want string) {
		w.T.Helper()
		report, err := fromBucket(w, bucket, glob)
		if says(w, report, want); err != nil {
			w.T.Fatal(err)
		}
	}
	fails := func(w *tasktest.Warehouse, bucket storage.Settings, glob string, class engine.Class, want string) {
		w.T.Helper()
		_, err := fromBucket(w, bucket, glob)
		failure := enginetest.WantClass(w.T, err, class)
		if says(w, failure.Message, want); failure.Code != "" || strings.Contains(failure.Message, bucket.SecretKey) {
			w.T.Errorf("the error is %#v", failure)
		}
	}
	run := func(name string, check func(*tasktest.Warehouse)) {
		t.Run(name, func(t *testing.T) { check(datasource.Fresh(t)) })
	}
	put("two/a.csv", "id\n1\n")
	put("two/b.csv", "id\n2\n"+strings.Repeat("\n", 100))

	run("each object is loaded once, and again when it changes", func(w *tasktest.Warehouse) {
		put("once/country=C%C3%B4te/it's a+b.CSV", "id\n1\n")
		put("once/other.txt", "id\n7\n")
		loads(w, lake, "once/**/*.csv", "files=1")
		loads(w, lake, "once/**/*.csv", "files=0")
		put("once/country=C%C3%B4te/it's a+b.CSV", "id\n1\n2\n")
		loads(w, lake, "once/**/*.csv", "files=1")
		w.Want("SELECT sum(id), country, _source_file FROM @bronze GROUP BY ALL", "3|Côte|s3://landing/once/country=C%C3%B4te/it's a+b.CSV")
	})
	run("every format", func(w *tasktest.Warehouse) {
		for id, name := range []string{"a.parquet", "a.jsonl", "a.csv.gz", "a.csv.zst"} {
			parquet(w, name, fmt.Sprint("SELECT ", id, " AS id"))
			content, _ := os.ReadFile(filepath.Join(w.Landing(), name))
			server.Put(t, "formats/"+name, bytes.NewReader(content))
			loads(w, lake, "formats/"+name, "rows=1")
		}
		put("formats/a.xlsx", workbook(t, [][]any{{"id"}, {4}}))
		loads(w, lake, "formats/*.xlsx", "rows=1")
		w.Want("SELECT id FROM @bronze ORDER BY id", "0; 1; 2; 3; 4")
	})
	run("a listing of several pages is read whole or not at all", func(w *tasktest.Warehouse) {
		for i := range 1001 {
			put(fmt.Sprint("pages/", i, ".csv"), fmt.Sprintf("id\n%d\n", i))
		}
		noSecondPage := through(w.T, lake, func(*http.Request) {}, func(r *http.Response) error {
			if r.Request.URL.Query().Has("continuation-token") {
				return io.ErrClosedPipe
			}
			return nil
		})
		fails(w, noSecondPage, "pages/*.csv", engine.Transient, "storage.lake: the server did not answer in full")
		loads(w, lake, "pages/*.csv", "files=1001 rescued=0 rows=1001")
		w.Want("SELECT sum(id) FROM @bronze", "500500")
	})
	run("wrong settings", func(w *tasktest.Warehouse) {
		wrongSecret, wrongID, missing := lake, lake, lake
		wrongSecret.SecretKey, wrongID.AccessKey, missing.Bucket = "not-the-secret", "nobody", "missing"
		fails(w, wrongSecret, "two/*.csv", engine.SQLError, `storage.lake: access to the bucket "landing" was refused (SignatureDoesNotMatch)`)
		fails(w, wrongID, "two/*.csv", engine.SQLError, `Check "access_key"`)
		fails(w, missing, "two/*.csv", engine.SQLError, `storage.lake: the bucket "missing" does not exist`)
		w.Fails("type: ingest, target: '@bronze', files: 's3://other/*.csv'", engine.SQLError,
			`No entry under "storage" in bot.yaml has the bucket "other"`)
		loads(w, lake, "none/*.csv", "No file matches")
	})
	run("an object replaced after the listing", func(w *tasktest.Warehouse) {
		put("replaced/a.csv", "id\n1\n")
		put("replaced/b.csv", "id\n2\n")
		replacing := through(w.T, lake, func(r *http.Request) {
			if strings.HasSuffix(r.URL.Path, "b.csv") {
				put("replaced/b.csv", "id\n3\n")
			}
		}, nil)
		fails(w, replacing, "replaced/*.csv", engine.RuleFailed, "s3://landing/replaced/b.csv: it was replaced or deleted while it was being read")
		w.Want("SELECT id FROM @bronze", "1")
		loads(w, lake, "replaced/*.csv", "files=1")
		w.Want("SELECT id FROM @bronze ORDER BY id", "1; 3")
	})
	run("an object that may not be read holds up no other", func(w *tasktest.Warehouse) {
		forbidding := through(w.T, lake, func(r *http.Request) {
			if strings.HasSuffix(r.URL.Path, "b.csv") {
				r.Header.Del("Authorization")
			}
		}, nil)
		fails(w, forbidding, "two/*.csv", engine.RuleFailed, "two/b.csv: the keys may list it but not read it")
		w.Want("SELECT id FROM @bronze", "1")
	})
	run("a download that breaks off", func(w *tasktest.Warehouse) {
		breaking := through(w.T, lake, func(*http.Request) {}, func(r *http.Response) error {
			if strings.HasSuffix(r.Request.URL.Path, "b.csv") {
				r.Body = struct {
					io.Reader
					io.Closer
				}{io.MultiReader(io.LimitReader(r.Body, 50), iotest.ErrReader(context.Canceled)), r.Body}
			}
			return nil
		})
		fails(w, breaking, "two/*.csv", engine.Transient, "the server did not answer in full")
		loads(w, lake, "two/*.csv", "files=2 rescued=0 rows=2")
	})
	run("a server that goes away", func(w *tasktest.Warehouse) {
		loads(w, lake, "two/a.csv", "files=1")
		dying := through(w.T, lake, func(r *http.Request) {
			if strings.HasSuffix(r.URL.Path, "b.csv") {
				server.Stop()
			}
		}, nil)
		fails(w, dying, "two/*.csv", engine.Transient, "the server did not answer in full")
		fails(w, lake, "two/*.csv", engine.Transient, "connection refused")
		w.Want("SELECT id, (SELECT count(*) FROM @bronze__files) FROM @bronze", "1|1")
	})
}
