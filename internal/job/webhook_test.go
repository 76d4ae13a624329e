package job_test

import (
	"encoding/json"
	"testing"

	"medallion-bot/internal/fault"
	"medallion-bot/internal/job"
)

func webhook(t *testing.T, keys string) job.Webhook {
	return load(t, "parameters: {day: , batch: }\ntriggers: [{type: webhook, secret: bronze-loader, "+keys+"}]"+oneTask).Webhooks[0]
}

func TestAWebhookMapsItsPayload(t *testing.T) {
	hook := webhook(t, `parameters: {day: payload.part-1.date, batch: 'payload.files[1]["batch id"]'}`)
	parameters, wanted, err := hook.Read([]byte("\uFEFF" + `{"part-1": {"date": "1995-03-15"}, "files": [0, {"batch id": 123456789012345678901234567890}]}`))
	if got, _ := json.Marshal(parameters); string(got) != `{"batch":123456789012345678901234567890,"day":"1995-03-15"}` || !wanted || err != nil {
		t.Errorf("got %s, %v, %v", got, wanted, err)
	}

	hook = webhook(t, "parameters: {day: payload.part.date}")
	for payload, field := range map[string]string{
		`{}`: "day", `[]`: "day", `{"part": 1}`: "day", `{"part": {"date": null}}`: "day", `{"part": {"date": ""}}`: "day", `{"part": {"date": {}}}`: "day",
		``: "payload", `day=1`: "payload", `{"part": {"date": 1}} x`: "payload",
	} {
		if _, _, err := hook.Read([]byte(payload)); wantRefusal(t, err, fault.Invalid, "payload") != field {
			t.Errorf("%s: got %#v, want the field %s", payload, err, field)
		}
	}
}

func TestAWebhookWithNothingToReadTakesAnyBody(t *testing.T) {
	if _, wanted, err := webhook(t, "parameters: {}").Read([]byte("done")); !wanted || err != nil {
		t.Errorf("got %v, %v", wanted, err)
	}
}

func TestWhenFiltersDeliveries(t *testing.T) {
	for _, c := range []struct {
		when, payload string
		want          bool
	}{
		{"payload.run.state == 'ok'", `{"run": {"state": "ok"}}`, true},
		{"payload.run.state == 'ok'", `{"run": {"state": "failed"}}`, false},
		{"payload.run.state == 'ok'", `{"zen": "another kind of event"}`, false},
		{"payload.ready", `{}`, false},
		{"payload.id == 9007199254740993", `{"id": 9007199254740993}`, true},
		{"payload.id == 9007199254740993", `{"id": 9007199254740992}`, false},
		{"any(payload.files, .size > 0.5 && .name endsWith '.csv')", `{"files": [{"size": 1, "name": "a.csv"}]}`, true},
	} {
		if _, wanted, err := webhook(t, `when: "`+c.when+`"`).Read([]byte(c.payload)); wanted != c.want || err != nil {
			t.Errorf("%s on %s: got %v, %v", c.when, c.payload, wanted, err)
		}
	}
	if _, wanted, err := webhook(t, "when: payload.ready, parameters: {day: payload.day}").Read([]byte(`{"ready": false}`)); wanted || err != nil {
		t.Errorf("an unwanted delivery needs no mapped field: got %v, %v", wanted, err)
	}
	_, _, err := webhook(t, "when: payload.rows > 0").Read([]byte(`{"rows": "many"}`))
	wantRefusal(t, err, fault.Invalid, `"when"`)
}
