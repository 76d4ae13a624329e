package web

import (
	"testing"

	"medallion-bot/internal/config"
	"medallion-bot/internal/dispatch"
	"medallion-bot/internal/testrig/coretest"
)

func TestARunsPageHasItsPostAndItsQuestion(t *testing.T) {
	r := start(t, "")
	r.WriteJob("close", `apiVersion: qry.dev/v1
kind: Job
metadata: {name: close}
spec:
  tasks:
    - {name: kpi, type: post, datasource: warehouse, title: <b>Sales, chart: bar, query: "SELECT '<i>DE' AS country, 5 AS sales"}
    - {name: sign-off, type: approval, message: Publish <u>it?, depends_on: kpi}
`)
	lead := dispatch.Caller{Name: "lead", Role: config.Admin, Via: coretest.ViaAPI}
	id := r.Dispatcher.Handle(t.Context(), dispatch.Request{Caller: lead, Text: "run close"}).Run.ID
	changed, stop := r.Dispatcher.Watch(id)
	defer stop()
	for run, _ := r.Dispatcher.Run(lead, id); !run.Parked; run, _ = r.Dispatcher.Run(lead, id) {
		<-changed
	}
	viewer, chart := r.signedIn(analystToken), "/runs/"+id+"/charts/kpi"
	viewer.get("/runs/"+id).is(200, "&lt;b&gt;Sales", "&lt;i&gt;DE", "Publish &lt;u&gt;it?", `src="`+chart).lacks("<i>DE", "Approve")
	viewer.get(chart).is(200, "PNG")
	viewer.get("/runs/" + id + "/charts/sign-off").is(404)
	r.stranger().get(chart).lacks("PNG")
	viewer.get("/runs").is(200, "Waiting for approval")

	r.signedIn(leadToken).get("/runs/" + id).press("Approve")
	r.await(id)
	viewer.get("/runs/"+id).is(200, "approved by lead")
}
