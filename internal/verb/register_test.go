package verb

import (
	"testing"

	"medallion-bot/internal/command"
)

func TestAVerbThatLacksAPartStopsTheStart(t *testing.T) {
	for lack, spoil := range map[string]func(*Verb){
		"a read or a change": func(v *Verb) { v.Read = nil },
		"a choice of one":    func(v *Verb) { v.Change = prepareRun },
		"a usage":            func(v *Verb) { v.Usage = "" },
		"a summary":          func(v *Verb) { v.Summary = "" },
		"an example":         func(v *Verb) { v.Example = "" },
	} {
		t.Run(lack, func(t *testing.T) {
			defer func() {
				if recover() == nil {
					t.Error("it was registered")
				}
			}()
			v := Verb{Read: help, Spec: command.Spec{Verb: "tally", Usage: "tally", Summary: "Count", Example: "tally"}}
			spoil(&v)
			register(v)
		})
	}
}
