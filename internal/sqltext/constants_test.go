package sqltext

import "testing"

// Whatever an item holds, it is one part of a name, and the value that it was.
func FuzzItem(f *testing.F) {
	for _, seed := range []string{"de", "a.b", "x`; DROP TABLE t; --", `it's "}}" \`, "é\u200b\n", "{{ item }}", "vars.x"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, item string) {
		if len(item) > 200 || item != string([]rune(item)) {
			return
		}
		d := Dialect{Backticks: true, HexText: "unhex('%s')"}
		k := Constants{Item: new(TextValue(item))}
		if name, err := k.InSQL("{{ identifier('s', item) }}", d); err == nil {
			if parts, _ := NameParts(name.Text, d); len(parts) != 2 || parts[1] != item {
				t.Errorf("%q became %s", item, name.Text)
			}
		}
		if text, err := k.InText("{{ item }}"); err != nil || text != item {
			t.Errorf("%q became %q, %v", item, text, err)
		}
	})
}

func FuzzSplit(f *testing.F) {
	f.Add("BEGIN; SELECT $$;$$; -- ;\nBEGIN ATOMIC SELECT {{ vars.x }}; END;;")
	f.Fuzz(func(t *testing.T, script string) {
		pieces, _ := Split(script, Dialect{DollarQuotes: true})
		for _, piece := range pieces {
			if piece.Text == "" || script[piece.Offset:][:len(piece.Text)] != piece.Text {
				t.Errorf("%q is not at %d", piece.Text, piece.Offset)
			}
			_, _ = Constants{}.InSQL(piece.Text, Dialect{})
		}
	})
}
