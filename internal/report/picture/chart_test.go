package picture_test

import (
	"bytes"
	"fmt"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"medallion-bot/internal/report"
	"medallion-bot/internal/report/picture"
	"medallion-bot/internal/sqltext"
)

// post reads rows such as "DE 1 2, FR 3 NULL".
func post(columns, rows string) report.Post {
	p := report.Post{Title: "Sales by country", Columns: strings.Fields(columns)}
	for row := range strings.SplitSeq(rows, ", ") {
		cells := strings.Fields(row)
		values := []sqltext.Value{sqltext.TextValue(strings.ReplaceAll(cells[0], "_", " "))}
		for _, cell := range cells[1:] {
			values = append(values, map[bool]sqltext.Value{true: {Kind: sqltext.Number, Raw: cell}}[cell != "NULL"])
		}
		p.Rows = append(p.Rows, values)
	}
	for i := range p.Columns[1:] {
		p.Series = append(p.Series, i+1)
	}
	return p
}

// go test -artifacts keeps the pictures, to be looked at.
func TestEverySeriesIsDrawn(t *testing.T) {
	var days []string
	for day := range 50 {
		days = append(days, fmt.Sprintf("2027-%02d-%02d %d", 1+day/28, 1+day%28, 1_000_000+day*day*700-day%7*90_000))
	}
	long := post("day sales", strings.Join(days, ", "))
	long.More = true
	for name, p := range map[string]report.Post{
		"negative": post("country profit", "DE 1250.505, United_Kingdom_of_Great_Britain_and_Northern_Ireland -730, FR NULL, ES 0, IT 310"),
		"one":      post("country sales", "DE -42"),
		"several":  post("month sales refunds margin_after_returns_and_discounts", "Jan 120 -30 90, Feb 180 NULL 140, Mar 90 -55 35, Apr 210 -10 200"),
		"small":    post("day rate", "Mon 0.00012, Tue 0.00031, Wed 0.0002"),
		"huge":     post("day rate", "Mon 1e299, Tue -1e299, Wed 1e308"),
		"long":     long,
	} {
		for _, p.Chart = range []string{"bar", "line"} {
			drawn, text, err := picture.Chart(&p)
			if err != nil || !strings.Contains(text, p.Chart+" chart of "+p.Columns[1]) {
				t.Fatalf("%s: %q, %v", name, text, err)
			}
			if err := os.WriteFile(filepath.Join(t.ArtifactDir(), name+"-"+p.Chart+".png"), drawn, 0o600); err != nil {
				t.Fatal(err)
			}
			if got := strongColours(t, drawn); got != len(p.Series) {
				t.Errorf("%s, as a %s chart, has %d colours for %d series", name, p.Chart, got, len(p.Series))
			}
		}
	}
}

// strongColours counts those, apart from greys, that cover more than a swatch of the legend does.
func strongColours(t *testing.T, drawn []byte) (colours int) {
	image, err := png.Decode(bytes.NewReader(drawn))
	if err != nil {
		t.Fatal(err)
	}
	pixels := map[[3]uint32]int{}
	for y := range image.Bounds().Dy() {
		for x := range image.Bounds().Dx() {
			if r, g, b, _ := image.At(x, y).RGBA(); max(r, g, b)-min(r, g, b) > 0x9800 {
				if pixels[[3]uint32{r, g, b}]++; pixels[[3]uint32{r, g, b}] == 18*18+1 {
					colours++
				}
			}
		}
	}
	return colours
}
