package fault

import (
	"log/slog"
	"strings"
	"testing"
)

func TestContainLogsAPanicWithItsPlace(t *testing.T) {
	var logged strings.Builder
	log := slog.New(slog.NewTextHandler(&logged, nil))
	if Contain(log, "calm work", func() {}) || logged.Len() > 0 {
		t.Fatalf("work that returned was taken for a panic: %s", &logged)
	}
	if !Contain(log, "letter 7", func() { panic("out of ink") }) {
		t.Fatal("the panic was not reported")
	}
	for _, want := range []string{"letter 7", "out of ink", "contain_test.go"} {
		if !strings.Contains(logged.String(), want) {
			t.Errorf("the log lacks %q: %s", want, &logged)
		}
	}
}
