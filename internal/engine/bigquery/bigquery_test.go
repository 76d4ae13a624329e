package bigquery

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"medallion-bot/internal/catalog"
	"medallion-bot/internal/engine"
	"medallion-bot/internal/testrig/bigqueryfake"
	"medallion-bot/internal/testrig/enginetest"
)

func target(t *testing.T) enginetest.Target {
	settings := Settings(bigqueryfake.Any(t))
	dataset := settings.Project + "." + settings.Dataset
	return enginetest.Target{
		Settings: &settings, Schema: dataset, Views: dataset, Function: "CREATE FUNCTION %s() AS ((%s))", Port: bigqueryfake.Port,
		Series: "(SELECT id FROM UNNEST(GENERATE_ARRAY(1, %d)) AS id) AS s", Blob: `FROM_HEX('00ff')`, ManyRows: 5000,
		SetZone: "SET @@time_zone = 'Asia/Tokyo'", ShowZone: "SELECT @@time_zone",
		Transactions: true, Counts: true, MergeCounts: true, TrimsZeros: true, NoTemporaryViews: true,
	}
}

func TestSuite(t *testing.T) { enginetest.Run(t, target(t)) }

func TestBulk(t *testing.T) {
	t.Parallel()
	enginetest.RunBulk(t, target(t))
}

// rig is a fake, and an engine on it that pauses little.
type rig struct {
	*bigqueryfake.Server
	*warehouse
	enginetest.Session
}

func start(t *testing.T) rig {
	t.Parallel()
	fake := bigqueryfake.Start(t)
	w := openEngine(t, Settings(fake.Account))
	return rig{fake, w, enginetest.Connect(t, w)}
}

func openEngine(t *testing.T, settings Settings) *warehouse {
	w := enginetest.Open(t, &settings).(*warehouse)
	w.Patience.FirstPause, w.Patience.History = time.Millisecond, time.Millisecond
	return w
}

func TestSettingsAreCheckedWithoutQuotingAKey(t *testing.T) {
	const key = `{"type": "service_account", "client_email": "a@b",
		"private_key": "-----BEGIN PRIVATE KEY-----\ncGx1bXBsdW1wbHVtcGx1bXBsdW0=\n-----END PRIVATE KEY-----\n"`
	for want, s := range map[string]Settings{
		"":                              {Project: "example.com:shop-1", Credentials: key + "}", Location: "EU", Dataset: "Raw_1"},
		"project is required":           {Project: "My Shop", Credentials: "key.json"},
		"credentials is required":       {Project: "shop"},
		"not a service account's":       {Project: "shop", Credentials: `{"type": "external_account", "secret": "cGx1bX"}`},
		"service account's JSON key":    {Project: "shop", Credentials: key},
		"not PEM":                       {Project: "shop", Credentials: strings.Replace(key, "BEGIN", "", 1) + "}"},
		"token_uri in credentials may":  {Project: "shop", Credentials: key + `, "token_uri": "http://example.com/token"}`},
		"endpoint may be plain http":    {Project: "shop", Credentials: "key.json", Endpoint: "http://example.com"},
		"location is one such as":       {Project: "shop", Credentials: "key.json", Location: "E U"},
		"dataset is the name of one in": {Project: "shop", Credentials: "key.json", Dataset: "shop.raw"},
	} {
		if err := s.Check(); (err == nil) != (want == "") || err != nil && (!strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "cGx1bX")) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if got := (&Settings{Credentials: key + "}"}).Secrets(); len(got) != 1 || got[0] != "cGx1bXBsdW1wbHVtcGx1bXBsdW0=" {
		t.Errorf("the secrets are %q", got)
	}
}

func TestSigningIn(t *testing.T) {
	r := start(t)
	settings := Settings(r.Account)
	fails := func(credentials string, class engine.Class, want string) {
		t.Helper()
		settings.Credentials = credentials
		_, err := openEngine(t, settings).Session(t.Context(), engine.SessionOptions{})
		if got := enginetest.WantClass(t, err, class).Message; !strings.Contains(got, want) || strings.Contains(got, "eyJ") {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	fails(r.WrongKey(), engine.SQLError, "Google refused the key of bot@")
	fails("eyJ0eXBlIjoi", engine.SQLError, "names no file that can be read: no such file")
	r.Inject(fault{In: "token", Answer: fail("backendError")})
	fails(r.Account.Credentials, engine.Transient, "HTTP 503")
	r.Heal()

	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "key.json"), []byte(r.Account.Credentials), 0o600); err != nil {
		t.Fatal(err)
	}
	settings.Credentials = "key.json"
	before := r.Calls("token")
	session := enginetest.Connect(t, enginetest.OpenIn(t, &settings, dir))
	session.Do("SELECT 1", "SELECT 2")
	r.RevokeTokens()
	session.Want("SELECT 3", "3")
	if got := r.Calls("token") - before; got != 2 {
		t.Errorf("it signed in %d times", got)
	}
}

func TestValuesOfEveryShape(t *testing.T) {
	r := start(t)
	result := r.Do(`SELECT [1, 2] AS a, STRUCT('x"' AS s, [STRUCT(1.5 AS f, NULL AS n)] AS inner_list) AS r, DATETIME '2027-01-02 03:04:05.000006' AS d,
		TIME '10:20:30' AS t, TIMESTAMP '0001-01-01 00:00:00.000001' AS first, 1e21 AS large, 3 # a comment`)
	const want = `[1,2]|{"s":"x\"","inner_list":[{"f":1.5,"n":null}]}|2027-01-02T03:04:05.000006Z|10:20:30|0001-01-01T00:00:00.000001Z|1e+21|3`
	if got := enginetest.Table(result); got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
	if got := result.Columns[1].Type; got != "STRUCT<`s` STRING, `inner_list` ARRAY<STRUCT<`f` FLOAT64, `n` INT64>>>" {
		t.Error(got)
	}
}

func TestOnlyTheRowsToKeepAreFetched(t *testing.T) {
	r := start(t)
	for keep, pages := range map[int]int{1: 1, 4000: 3} {
		r.Inject(fault{In: "jobs.getQueryResults", Holding: "timeoutMs", Answer: fail("backendError")}) // so that only pages get through
		before := r.Calls("jobs.getQueryResults") - r.Calls("jobs.get")
		result, err := r.Exec(t.Context(), engine.Statement{SQL: "SELECT n FROM UNNEST(GENERATE_ARRAY(1, 9000)) AS n", KeepRows: keep})
		if got := r.Calls("jobs.getQueryResults") - r.Calls("jobs.get") - before; err != nil || len(result.Rows) != keep || got != pages {
			t.Errorf("keeping %d rows gave %d in %d pages, %v", keep, len(result.Rows), got, err)
		}
	}
}

func TestATextIsOpenToAllOnlyIfItCannotQuoteARow(t *testing.T) {
	r := start(t)
	r.Do("CREATE TABLE people (email STRING NOT NULL)", "INSERT people VALUES ('ann@example.com')")
	for sql, want := range map[string]engine.Error{
		"SELECT mail FROM people":                                   {Code: "42703"},
		"SELECT 1 FROM nobody":                                      {Code: "42P01"},
		"DELETE people":                                             {Code: "42000"},
		"SELECT CAST(email AS INT64) FROM people":                   {Code: "22000", Opaque: true},
		"INSERT people VALUES (NULL)":                               {Code: "23502", Opaque: true},
		"SELECT ERROR(CONCAT('Syntax error: ', email)) FROM people": {Code: "42601", Opaque: true},
		"SELECT CAST(CONCAT('<assert_true>', email, '</assert_true>') AS INT64) FROM people": {Code: "22000", Opaque: true},
	} {
		if got := r.Fails(sql, engine.SQLError); got.Code != want.Code || got.Opaque != want.Opaque || strings.Contains(got.Message, "ann@") && !got.Opaque {
			t.Errorf("%s gave %#v", sql, got)
		}
	}
	const script = "BEGIN SELECT 1; SELECT assert_true(COUNT(*) = 0, 'people: not empty') FROM people; END"
	if got := r.Fails(script, engine.RuleFailed); got.Message != "people: not empty" {
		t.Errorf("a rule in a script gave %#v", got)
	}
}

func TestOnlyATaskThatNeedsASessionHasOne(t *testing.T) {
	r := start(t)
	r.WantCounts("CREATE TABLE t AS SELECT 1 AS n UNION ALL SELECT 2", "affected=2 inserted=2")
	r.Do("MERGE t USING (SELECT 3 AS n) AS s ON FALSE WHEN NOT MATCHED THEN INSERT (n) VALUES (n)", "SELECT * FROM t")
	if r.OpenSessions() != 0 {
		t.Error("plain statements opened a session")
	}
	r.Do("CREATE SCHEMA other", "CREATE TEMP TABLE kept AS SELECT * FROM t", "SET @@dataset_id = 'other'", "CREATE TABLE t AS SELECT * FROM kept WHERE n > 1")
	r.Want("SELECT COUNT(*) FROM other.t", "2")
	r.Session.Close()
	if r.warehouse.Close() != nil || r.OpenSessions() != 0 {
		t.Error("the session was left open")
	}
	if labels := r.Jobs("MERGE")[0].Configuration.Labels; labels["job"] != "suite" || labels["task"] != "check" {
		t.Errorf("the labels are %v", labels)
	}
}

func TestNothingCommitsAloneAfterAFailureInATransaction(t *testing.T) {
	r := start(t)
	r.Do("CREATE TABLE t AS SELECT 1 AS n")
	for _, r.KeepsFailedTransactions = range []bool{false, true} {
		r.Do("BEGIN TRANSACTION", "DELETE t WHERE TRUE")
		r.Fails("SELECT nothing", engine.SQLError)
		r.Fails("INSERT t VALUES (2)", engine.SQLError)
		r.Do("ROLLBACK", "BEGIN", "INSERT t VALUES (3)")
		r.Inject(fault{In: bigqueryfake.Job, Times: 1, Err: jobError(invalidQuery, "Transaction is aborted due to concurrent update")})
		r.Fails("COMMIT", engine.Transient)
		r.Want("SELECT * FROM t", "1")
	}
	r.Do("BEGIN BEGIN TRANSACTION; INSERT t VALUES (4); END")
	enginetest.WantClass(t, r.Finish(), engine.SQLError)
}

func TestReadOnlyRefusesWhatMayWrite(t *testing.T) {
	r := start(t)
	r.Do("CREATE TABLE t (n INT64)", "CREATE PROCEDURE Scratch.fill() BEGIN INSERT t VALUES (1); END", "CREATE TEMP TABLE t (n INT64)", "DROP TABLE t")
	r.Refuses("CALL Scratch.fill()", "SELECT 1; INSERT t VALUES (1)", "BEGIN INSERT t VALUES (1); END", "INSERT t VALUES (1)", "CREATE SCHEMA s",
		"EXECUTE IMMEDIATE 'DELETE t WHERE TRUE'", "EXPORT DATA OPTIONS (uri = 'gs://b/*') AS SELECT 1", "LOAD DATA INTO t FROM FILES (format = 'CSV')")
	r.Read("SELECT COUNT(*) FROM t", "0")
}

func TestPersonalColumnsAreMarkedOnceInTheirDescriptions(t *testing.T) {
	r := start(t)
	r.Do("CREATE TABLE Scratch.People (Email STRING, n INT64)", `ALTER TABLE People ALTER COLUMN Email SET OPTIONS (description = "Ann's")`)
	for _, table := range []string{"fake-shop.scratch.people", "fake-shop.scratch.people", "fake-shop.scratch.absent"} {
		spelt := r.settings.Dialect().SpellTable(table, "INSERT People VALUES (NULL, 1)")
		err := flavour{}.TagPersonal(spelt, []string{"email"}, func(sql string, keep int) (engine.Result, error) {
			return r.Exec(t.Context(), engine.Statement{SQL: sql, KeepRows: keep})
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	r.Want("SHOW COLUMNS IN People", "Email|column|STRING|Ann's [pii]; n|column|INT64|")
}

// The scratch warehouse of `bot test` gives these results too. Only a real account can say that they are BigQuery's.
func TestWhatAScratchWarehouseTranslates(t *testing.T) {
	t.Parallel()
	s := enginetest.Connect(t, enginetest.Open(t, target(t).Settings))
	for _, c := range enginetest.GoogleSQLCases {
		s.Want(c.SQL, c.Want)
	}
}

func TestCheckRunsNothing(t *testing.T) {
	r := start(t)
	r.Do("CREATE TABLE t (n INT64)")
	before := len(r.Jobs(""))
	for sql, want := range map[string]*engine.Flaw{
		"INSERT t VALUES (1)": nil, "SELECT assert_true(n > 0, 'm') FROM t": nil, "CREATE TEMP TABLE u AS SELECT n FROM t -- end": nil, "COMMIT": nil,
		"SELECT 1\nFROM (":                 {Message: "Syntax error", Line: 2, Syntax: true},
		"SELECT 'open":                     {Message: "this string is never closed", Syntax: true},
		"SELECT m FROM t":                  {Message: "Unrecognized name: m", Line: 1},
		"CREATE TEMP TABLE u AS SELECT m":  {Message: "Unrecognized name: m", Line: 1},
		"DELETE Scratch.T WHERE n IS NULL": {Message: "Not found: Table fake-shop.Scratch.T"},
	} {
		err := r.Session.Session.(engine.Checker).Check(t.Context(), sql)
		got, _ := errors.AsType[*engine.Flaw](err)
		if got != nil && want != nil && strings.HasPrefix(got.Message, want.Message) {
			got.Message = want.Message
		}
		if want == nil && err != nil || want != nil && (got == nil || *got != *want) {
			t.Errorf("%s gave %#v", sql, err)
		}
	}
	if len(r.Jobs("")) != before {
		t.Error("a job ran")
	}
}

func TestLookupFindsEachNameWhateverItsCase(t *testing.T) {
	r := start(t)
	r.Do("CREATE SCHEMA Raw", "CREATE SCHEMA `other-shop.a`", "CREATE SCHEMA b", "CREATE SCHEMA c", "CREATE SCHEMA zLast",
		"CREATE TABLE Raw.Orders (n INT64)", "CREATE TABLE Raw.day_1 (n INT64)", "CREATE TABLE Raw.day_2 (n INT64)", "CREATE TABLE `other-shop.a.Rates` (n INT64)",
		"CREATE VIEW Raw.zJoined AS SELECT n FROM Raw.Orders JOIN `other-shop.a.Rates` USING (n)",
		"CREATE VIEW zLast.Top AS SELECT n FROM fake-shop.Raw.zJoined", "CREATE VIEW Raw.ORDERS AS SELECT n FROM Raw.day_1",
		"CREATE PROCEDURE Raw.Refill() BEGIN DELETE Raw.day_2 WHERE TRUE; INSERT Raw.day_2 SELECT n FROM Raw.day_1; END")
	jobs := len(r.Jobs(""))
	enginetest.WantNames(t, r.warehouse, map[string]string{
		"t":                  "fake-shop.scratch.t",
		"raw.orders":         "fake-shop.raw.orders reads fake-shop.raw.day_1",
		"zlast.top":          "fake-shop.zlast.top view reads fake-shop.raw.orders fake-shop.raw.zjoined other-shop.a.rates",
		"raw.day_*":          "fake-shop.raw.day_* view reads fake-shop.raw.day_1 fake-shop.raw.day_2",
		"example.com:p.d.t":  "example.com:p.d.t",
		"raw.refill()":       "function reads fake-shop.raw.day_1 writes fake-shop.raw.day_2",
		"safe.parse_json()":  "",
		"no-such-shop.raw.t": "no-such-shop.raw.t",
	})
	if len(r.Jobs("")) != jobs {
		t.Error("a job ran")
	}
	r.Inject(fault{In: "tables.get", Answer: fail("accessDenied")})
	enginetest.WantNames(t, r.warehouse, map[string]string{"zlast.top": "fake-shop.zlast.top view dynamic"})
	r.Inject(fault{In: "tables.list", Answer: fail("backendError")})
	_, err := r.Lookup(t.Context(), engine.SessionOptions{}, catalog.Question{Tables: []string{"zlast.top"}})
	enginetest.WantClass(t, err, engine.Transient)
}
