package config

import (
	"strings"
	"testing"

	"medallion-bot/internal/storage"
)

func TestStorageIsReadAndItsSecretHidden(t *testing.T) {
	t.Setenv("LAKE_SECRET", "wJal/rXUtnFEMI+K7\n")
	c, err := Parse("bot.yaml", []byte("storage:\n  lake: {type: s3, bucket: raw, endpoint: 'http://127.0.0.1:9/', access_key: "+
		"id, secret_key: '${LAKE_SECRET}'}"), nil)
	if err != nil {
		t.Fatal(err)
	}
	want := storage.Settings{Name: "lake", Bucket: "raw", Region: "us-east-1", Endpoint: "http://127.0.0.1:9", AccessKey: "id",
		SecretKey: "wJal/rXUtnFEMI+K7"}
	if len(c.Storage) != 1 || c.Storage[0] != want {
		t.Errorf("got %+v", c.Storage)
	}
	if got := c.Redact("a wJal/rXUtnFEMI+K7 b wJal%2FrXUtnFEMI%2BK7"); got != "a [redacted] b [redacted]" {
		t.Error(got)
	}
}

func TestFaultsInStorage(t *testing.T) {
	const keys = "type: s3, access_key: a, secret_key: b"
	for source, want := range map[string]string{
		"a: {type: s3, bucket: raw}":                                     `"secret_key" is missing`,
		"a: {" + keys + ", bucket: 's3://raw'}":                          "name alone",
		"a: {" + keys + ", bucket: raw, endpoint: minio}":                `"endpoint" must be a URL`,
		"a: {" + keys + ", bucket: raw}, b: {" + keys + ", bucket: raw}": `the same "bucket"`,
	} {
		if _, err := Parse("bot.yaml", []byte("storage: {"+source+"}"), nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v", source, err)
		}
	}
}
