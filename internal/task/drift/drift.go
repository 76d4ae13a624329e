// Package drift is the task type drift, which compares a query's figures with those of the job's recent good runs.
package drift

import (
	"fmt"
	"math/big"
	"slices"
	"strings"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/job"
	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/task/script"
	"medallion-bot/internal/words"
)

// historyRuns is how many good runs a drift task is compared with.
const historyRuns = 7

func (spec *Spec) steps(t *script.Script) {
	result, err := t.Ask(t.Render(spec.Query), 2)
	if err != nil || t.Planning {
		return
	}
	if len(result.Rows) != 1 {
		t.RejectData("The drift query must give one row of figures, and gave %s.", []string{"none", "", "several"}[len(result.Rows)])
		return
	}
	figures, names := result.Rows[0], figureNames(result.Columns, spec.Query)
	for i, value := range figures {
		if slices.Contains([]string{"NaN", "Infinity", "-Infinity"}, value.Raw) {
			figures[i] = sqltext.Value{}
		} else if value.Kind != sqltext.Number && value.Kind != sqltext.Null { // figures are shown to everyone
			t.RefuseTask("Column %d of the drift query, %s, is not a number.", i+1, names[i])
		}
	}
	history, err := t.Host.Earlier(historyRuns)
	t.Fail(err)
	var drifted []string
	for i, value := range figures {
		name := names[i]
		t.ReportFigure(name, value)
		if change := describeDrift(history, name, value, spec.MaxChangePercent); change != "" {
			drifted = append(drifted, change)
		}
	}
	switch message := strings.Join(drifted, " "); {
	case message == "":
	case spec.OnViolation == job.Fail:
		t.RejectData("%s", message)
	default:
		t.Warn("%s", message)
	}
}

// figureNames are distinct, and the same in each run. PostgreSQL names every mean avg,
// and the others name a column after its expression, with whatever a {{ }} gave.
func figureNames(cs []engine.Column, query *sqltext.Template) []string {
	names := make([]string, len(cs))
	for i, c := range cs {
		if names[i] = c.Name; script.NotInName().MatchString(c.Name) && strings.Contains(query.Source, "{{") && !strings.Contains(query.Source, c.Name) {
			names[i] = fmt.Sprint("figure_", i+1)
		}
	}
	return script.DistinctNames(names)
}

// describeDrift says how a figure has drifted, or is "". The median keeps one odd run from moving the baseline.
func describeDrift(history []sqltext.Values, name string, value sqltext.Value, limit float64) string {
	var past []*big.Rat
	for _, output := range history {
		if figure, ok := output[name].Rat(); ok {
			past = append(past, figure)
		}
	}
	if len(past) == 0 {
		return ""
	}
	slices.SortFunc(past, (*big.Rat).Cmp)
	median := new(big.Rat).Add(past[len(past)/2], past[(len(past)-1)/2])
	median.Quo(median, big.NewRat(2, 1))
	usual := fmt.Sprintf("%s, the median of %s", formatFigure(median), words.Count(len(past), "recent good run"))

	now, ok := value.Rat()
	if !ok {
		return fmt.Sprintf("%s has no value, and is usually %s.", name, usual)
	}
	gap, direction := new(big.Rat).Sub(now, median), "above"
	if gap.Sign() < 0 {
		direction = "below"
	}
	if median.Sign() == 0 {
		if gap.Sign() == 0 {
			return ""
		}
		return fmt.Sprintf("%s is %s, and is usually %s.", name, formatFigure(now), usual)
	}
	percent, _ := gap.Abs(gap.Quo(gap, median)).Mul(gap, big.NewRat(100, 1)).Float64()
	if percent <= limit {
		return ""
	}
	return fmt.Sprintf("%s is %s, %.1f%% %s %s; the limit is %g%%.", name, formatFigure(now), percent, direction, usual, limit)
}

func formatFigure(n *big.Rat) string {
	if n.IsInt() {
		return n.RatString()
	}
	f, _ := n.Float64()
	return fmt.Sprintf("%.10g", f)
}
