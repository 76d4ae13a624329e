package sqltext

import (
	"encoding/json"
	"strings"
	"testing"
)

// Every piece of a credential here holds "hush".
var withCredentials = []string{
	`CREATE SECRET (TYPE s3, KEY_ID 'hush1', SECRET 'hush2', REGION 'eu-west-1')`,
	`create or replace persistent secret "lake" in local_file (type azure, connection_string 'AccountName=hush;AccountKey=hush==')`,
	`CREATE SECRET s (TYPE s3, KEY_ID hush, SECRET "hush ) hush")`,
	`CREATE SECRET s (TYPE http, EXTRA_HTTP_HEADERS MAP {'X-Auth': 'hush'})`,
	"CREATE SECRET s (\n  TYPE s3, -- Bob's\n  SECRET\n  'hush'\n)",
	`ALTER ROLE loader PASSWORD 'hush''s hush'`,
	`ALTER ROLE loader PASSWORD '''hush'`,
	`ALTER ROLE loader PASSWORD'hush'`,
	`ALTER ROLE loader ENCRYPTED PASSWORD E'hush\'hush'`,
	`ALTER ROLE loader PASSWORD /* new */ $pw$hush ' hush$pw$`,
	`CREATE USER MAPPING FOR PUBLIC SERVER app OPTIONS (password 'hush\', user 'loader', sslpassword 'hush')`,
	`CREATE USER loader IDENTIFIED BY "hush"`,
	`DO $$ BEGIN EXECUTE 'ALTER ROLE loader PASSWORD ''hush hush'''; END $$`,
	`-- ALTER ROLE it's PASSWORD 'hush'`,
	`ATTACH 'host=db password = hush user=me' AS app (TYPE postgres)`,
	`ATTACH IF NOT EXISTS 'host=db password=''hush hush''' AS app`,
	`ATTACH 'postgresql://me:hush@hush@db/app' AS app`,
	`ATTACH 'md:lake?motherduck_token=hush'`,
	`ATTACH 'lake.db' (ENCRYPTION_KEY 'hush')`,
	`SELECT * FROM dblink('dbname=app password=hush', 'SELECT 1') AS t(n int)`,
	`SELECT dblink_connect('link', 'dbname=app password = hush')`,
	`CREATE SUBSCRIPTION s CONNECTION 'host=db password=hush' PUBLICATION p`,
	`SET s3_secret_access_key = 'hush'`,
	`SET s3_session_token TO 'hush'`,
	`SET fs.azure.account.key.lake.dfs.core.windows.net=hush`,
	`SET password = 'hush' || 'hush' || 'hush'`,
	`SET password = decode(unhex('hush'))`,
	`CREATE TABLE t USING JDBC OPTIONS (url "jdbc:sqlserver://db;user=me;password={hush hush}", "password" "hush", 'fs.s3a.secret.key' = 'hush')`,
	`COPY INTO t FROM 's3://b' WITH (CREDENTIAL (AWS_ACCESS_KEY = 'hush', ANY = 'hush') ENCRYPTION (TYPE = 'x', MASTER_KEY = 'hush'))`,
	`COPY t FROM 's3://b' CREDENTIALS 'aws_access_key_id=hush;aws_secret_access_key=hush'`,
	`FROM read_csv('https://lake.example.com/a.csv?sv=1&sig=hush')`,
	`FROM 'https://hush@git.example.com/a.csv'`,
	`SELECT http_request(headers => map('Authorization', 'Bearer hush'))`,
	`SELECT f(api_key => 'hush', options := '{"client_secret": "hush"}')`,
	`LINE 1: ALTER ROLE loader PASSWORD 'hush...`,
}

func TestCredentialsAreMaskedHoweverTheSQLIsQuoted(t *testing.T) {
	for _, sql := range withCredentials {
		doubleQuoted, _ := json.Marshal(sql)
		for _, text := range []string{sql, strings.ReplaceAll(string(doubleQuoted), `\u0026`, "&"), "'" + strings.ReplaceAll(sql, "'", "''") + "'"} {
			text = strings.ReplaceAll(text, `\u003e`, ">")
			if masked := MaskCredentials(text + "\n- name: next"); strings.Contains(masked, "hush") || !strings.HasSuffix(masked, "\n- name: next") {
				t.Errorf("%s\nwas masked as\n%s", text, masked)
			}
		}
	}
}

func TestOrdinarySQLIsNotMasked(t *testing.T) {
	for _, sql := range []string{
		`SELECT * FROM orders WHERE customer_key = 'a' AND key = 'b' AND passenger = 'c'`,
		`SELECT assert_true(count(*) = 0, 'missing token') FROM t WHERE kind = 'x'`,
		`SELECT 'bad token ' || id, 'password' AS field, 'secret', 'b' FROM t`,
		`ATTACH 'lake.db' AS lake`,
		`FROM 'abfss://landing@lake.dfs.core.windows.net/a.csv', 'http://localhost:8080/a'`,
		`CREATE SECRET (TYPE s3, KEY_ID {{ secrets.id }}, SECRET {{ secrets.key }})`,
		`ALTER ROLE loader PASSWORD {{ secrets.password }} VALID UNTIL '2030-01-01'`,
		`- {type: webhook, secret: "bronze-loader"}`,
	} {
		if masked := MaskCredentials(sql); masked != sql {
			t.Errorf("%s\nwas masked as\n%s", sql, masked)
		}
	}
}

func FuzzMaskCredentials(f *testing.F) {
	for _, sql := range withCredentials {
		f.Add(sql)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if masked := MaskCredentials(text); (masked != text) && !strings.Contains(masked, Redacted) {
			t.Errorf("%q became %q", text, masked)
		}
	})
}
