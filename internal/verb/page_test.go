package verb_test

import (
	"reflect"
	"testing"

	"medallion-bot/internal/command"
	"medallion-bot/internal/verb"
)

func TestOnlyAListThatGivesACursorTakesOne(t *testing.T) {
	for _, v := range verb.All() {
		gives := false
		if v.Result != nil {
			_, gives = reflect.TypeOf(v.Result).FieldByName("NextCursor")
		}
		if takes := v.Takes.Has(command.PageField); takes != gives {
			t.Errorf("%s takes a cursor: %v; gives one: %v", v.Verb, takes, gives)
		}
	}
}
