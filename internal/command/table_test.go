package command

import "testing"

func TestAUsageSaysWhatAVerbTakes(t *testing.T) {
	for usage, want := range map[string][3]Field{
		"x":                                    {},
		"x TABLE [anyway]":                     {TableField | AnywayField, TableField, 0},
		"x RUN|TABLE by USER":                  {RunField | JobField | TableField | UserField, RunField | JobField | TableField, UserField},
		"x [JOB] [only TASK | from TASK]":      {JobField | TaskField, 0, 0},
		"x JOB from DAY to DAY [missing only]": {JobField | RangeField | GapsField, JobField, RangeField},
	} {
		spec := Spec{Verb: "x", Usage: usage}
		spec.readUsage()
		if got := [3]Field{spec.Takes, spec.Needs, spec.Requires}; got != want {
			t.Errorf("%s: takes, needs and requires %b, want %b", usage, got, want)
		}
	}
}

func TestAWrongSpecIsRefused(t *testing.T) {
	taken := Spec{Verb: "taken", Usage: "taken"}
	table = []Spec{taken}
	for _, spec := range []Spec{{Verb: "x", Usage: "x JOB beside THING"}, {Verb: "x", Usage: "x [STATE]"}, taken} {
		t.Run(spec.Usage, func(t *testing.T) {
			defer func() {
				if recover() == nil {
					t.Error("it was registered")
				}
			}()
			Register(spec)
		})
	}
}
