package databricks

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"medallion-bot/internal/engine"
)

const feedProperty = "delta.enableChangeDataFeed"

// Feed reads the history's first version too: table_changes silently passes over versions that the log no longer has.
func (flavour) Feed(table string, ask engine.Ask) (feed engine.Feed, err error) {
	cell := func(sql, column string) string {
		var result engine.Result
		if err == nil {
			result, err = ask(sql, 1)
		}
		if at := slices.IndexFunc(result.Columns, func(c engine.Column) bool { return c.Name == column }); at >= 0 && len(result.Rows) > 0 {
			return result.Rows[0][at].Raw
		}
		return ""
	}
	enabled := cell(fmt.Sprintf("SHOW TBLPROPERTIES %s ('%s')", table, feedProperty), "value")
	feed.TableID = cell("DESCRIBE DETAIL "+table, "id")
	if err != nil {
		return feed, err
	}
	if !strings.EqualFold(enabled, "true") {
		return feed, engine.Errorf(engine.SQLError, "%[1]s does not record its changes. Run ALTER TABLE %[1]s SET TBLPROPERTIES (%[2]s = true).",
			table, feedProperty)
	}
	history, err := ask("SELECT min(version), max(version), CAST(max(timestamp) AS STRING) FROM (DESCRIBE HISTORY "+table+")", 1)
	for _, row := range history.Rows {
		feed.Earliest, _ = strconv.ParseInt(row[0].Raw, 10, 64)
		feed.Latest, _ = strconv.ParseInt(row[1].Raw, 10, 64)
		feed.LatestAt = row[2].Raw
	}
	return feed, err
}

func (f flavour) Snapshot(table string, feed engine.Feed) string {
	return fmt.Sprintf("SELECT *, 'insert' AS _change_type, CAST(%[1]d AS BIGINT) AS _commit_version, CAST(%[2]s AS TIMESTAMP) AS _commit_timestamp\n"+
		"FROM %[3]s VERSION AS OF %[1]d", feed.Latest, f.Text(feed.LatestAt), table)
}

func (f flavour) Changes(table string, first, last int64) string {
	return fmt.Sprintf("SELECT * FROM table_changes(%s, %d, %d)", f.Text(table), first, last)
}

// expiredKinds are the errors for a version that VACUUM or the log's retention has removed, or that was written with the feed off.
var expiredKinds = []string{
	"DELTA_CHANGE_DATA_FILE_NOT_FOUND", "DELTA_MISSING_CHANGE_DATA", "DELTA_TRUNCATED_TRANSACTION_LOG", "DELTA_VERSION_NOT_FOUND",
	"DELTA_UNSUPPORTED_TIME_TRAVEL_BEYOND_DELETED_FILE_RETENTION_DURATION", "FAILED_READ_FILE.FILE_NOT_EXIST", "FAILED_READ_FILE.DBR_FILE_NOT_EXIST",
}

func (flavour) Expired(failure *engine.Error) bool {
	return slices.Contains(expiredKinds, failure.Kind)
}
