package databricks

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"iter"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/engine/bulk"
	"medallion-bot/internal/engine/bulk/parquetfile"
	"medallion-bot/internal/engine/sparksql"
)

const (
	filesAPI, foldersAPI = "/api/2.0/fs/files", "/api/2.0/fs/directories"
	// fileBytes bounds a file, which is held in memory so that it can be sent again.
	fileBytes = 24 << 20
)

// volumePath allows nothing that would need escaping in a URL, in SQL or in a glob.
var volumePath = regexp.MustCompile(`^/Volumes(/[\w-][\w.-]*){3,}/?$`)

// Write puts Parquet files in the staging volume, and loads them all with one COPY INTO.
func (s *session) Write(ctx context.Context, table string, columns []bulk.Column, batches iter.Seq2[*bulk.Batch, error]) error {
	w := s.warehouse
	// A table always has the same folder, so that the next load clears what a killed one left. COPY INTO skips a name that it has loaded before.
	owner := sha256.Sum256([]byte(w.Env.Instance + " " + table))
	folder, load := path.Join(w.settings.Staging, fmt.Sprintf("medallion-bot-%x", owner[:8])), strings.ToLower(rand.Text())
	defer w.clear(ctx, folder)

	inFile, selected := slices.Clone(columns), make([]string, len(columns))
	for i, c := range columns {
		inFile[i].Name = fmt.Sprint("c", i+1)
		selected[i] = fmt.Sprintf("CAST(%s AS %s) AS %s", inFile[i].Name, c.Declared, sparksql.Dialect.Name(c.Name))
	}
	rows, err := parquetfile.Split(inFile, batches, fileBytes, func(number int, content []byte) error {
		failure := w.rest(ctx, http.MethodPut, fmt.Sprintf("%s%s/%s-%d.parquet?overwrite=true", filesAPI, folder, load, number), content, succeeded)
		return restError(ctx, "cannot write to the staging volume "+w.settings.Staging+", which must exist and allow WRITE VOLUME", failure)
	})
	if err != nil || rows == 0 {
		return err
	}
	// Left to itself, Databricks would shift a date before 1582, as if the file were in the Julian calendar.
	result, err := s.Exec(ctx, engine.Statement{SQL: fmt.Sprintf("COPY INTO %s\nFROM (SELECT %s FROM '%s')\n"+
		"FILEFORMAT = PARQUET\nPATTERN = '%s-*.parquet'\nFORMAT_OPTIONS ('datetimeRebaseMode' = 'CORRECTED')", table, strings.Join(selected, ", "), folder, load)})
	if err == nil && result.Affected != nil && *result.Affected != rows {
		return engine.Errorf(engine.Transient, "Databricks loaded %d of the %d rows that were staged", *result.Affected, rows)
	}
	return err
}

func succeeded(a answer) bool { return a.Status == http.StatusOK || a.Status == http.StatusNoContent }

// clear deletes a folder and its files, even after a cancel. What it cannot delete is left for the next load.
func (w *warehouse) clear(ctx context.Context, folder string) {
	ctx, release := context.WithTimeout(context.WithoutCancel(ctx), w.Patience.Contact)
	defer release()
	gone := func(a answer) bool { return succeeded(a) || a.Status == http.StatusNotFound }
	for {
		var page struct{ Contents []struct{ Name string } }
		if w.rest(ctx, http.MethodGet, foldersAPI+folder, nil, func(a answer) bool { return succeeded(a) && json.Unmarshal(a.Body, &page) == nil }) != nil {
			return
		}
		if len(page.Contents) == 0 {
			_ = w.rest(ctx, http.MethodDelete, foldersAPI+folder, nil, gone)
			return
		}
		for _, file := range page.Contents {
			if w.rest(ctx, http.MethodDelete, filesAPI+folder+"/"+url.PathEscape(file.Name), nil, gone) != nil {
				return
			}
		}
	}
}
