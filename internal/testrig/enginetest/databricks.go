package enginetest

// DatabricksCases are queries on which Spark and DuckDB's `dialect: databricks` must agree.
var DatabricksCases = []struct{ SQL, Want string }{
	{
		"SELECT date_sub(DATE '1995-03-01', 1), date_add('1995-03-15', -1 + 3), DATE_SUB(date_add(TIMESTAMP '1995-03-15 23:00:00', nvl(NULL, 2)), 1)," +
			" datediff('1995-03-15', DATE '1995-03-01'), to_date('1995-03-15'), current_timestamp() > TIMESTAMP '2020-01-01'",
		"1995-02-28|1995-03-17|1995-03-16|14|1995-03-15|true",
	},
	{
		`SELECT 'it\'s', "double 'q' \"q\"", r'raw\n', 'a\\b\tc', 'one' "two", '\u00e9\ud83c\udf89\101\q', '100\%', length('a\0b'), 'LEFT ANTI JOIN date_sub(a, 1)'`,
		"it's|double 'q' \"q\"|raw\\n|a\\b\tc|onetwo|é🎉Aq|100\\%|3|LEFT ANTI JOIN date_sub(a, 1)",
	},
	{"SELECT `a \"b``c` FROM (SELECT 1 AS `a \"b``c`)", "1"},
	{
		"WITH a AS (SELECT 1 AS k UNION ALL SELECT 2), b AS (SELECT 2 AS k) " +
			"SELECT (SELECT max(a.k) FROM a LEFT ANTI JOIN b ON a.k = b.k), (SELECT min(a.k) FROM a left semi join b ON a.k = b.k)",
		"1|2",
	},
	{"SELECT k FROM (SELECT 1 AS k UNION ALL SELECT NULL) ORDER BY k", "NULL; 1"},
}
