package web

import (
	"slices"
	"testing"

	"medallion-bot/internal/report"
)

const countriesJob = `apiVersion: qry.dev/v1
kind: Job
metadata: {name: countries}
spec:
  tasks:
    - {name: load, type: sql, datasource: warehouse, statements: [CREATE OR REPLACE TABLE sales AS SELECT 1 AS amount]}
    - {name: by-country, type: sql, datasource: warehouse, for_each: [de, fr], statements: ["CREATE TABLE {{ identifier(item) }} AS FROM sales"]}
    - {name: total, type: sql, datasource: warehouse, depends_on: [by-country], statements: [CREATE TABLE total AS FROM de UNION FROM fr]}
`

func TestTheRunFormOffersAllItemsOfATaskAsOne(t *testing.T) {
	r := start(t, "")
	r.WriteJob("countries", countriesJob)
	job := r.signedIn(leadToken).get("/jobs/countries")
	job.is(200, `>load</option><option value="by-country">by-country</option><option value="by-country.de">`, ">by-country.fr<", ">total<")
	job.press("Run now", "verb", "run", "task", "by-country", "upstream", "on").at("/runs/1")
	r.await("1")
	var ran []string
	for _, task := range r.say("status 1").Run.Tasks {
		if task.Status == report.Completed {
			ran = append(ran, task.Name)
		}
	}
	if want := []string{"load", "by-country.de", "by-country.fr"}; !slices.Equal(ran, want) {
		t.Errorf("ran %v, want %v", ran, want)
	}
}
