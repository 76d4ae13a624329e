package snowflake

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"

	sf "github.com/snowflakedb/gosnowflake/v2"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/engine/bulk"
	"medallion-bot/internal/engine/bulk/parquetfile"
	"medallion-bot/internal/words"
)

// fileBytes bounds memory: the driver holds a file again as it came, and once more encrypted.
const fileBytes = 32 << 20

// fileFormat turns off the defaults that alter values: times read without their unit, bytes read as text, and the text \N read as NULL.
const fileFormat = "FILE_FORMAT = (TYPE = PARQUET USE_LOGICAL_TYPE = TRUE BINARY_AS_TEXT = FALSE NULL_IF = ())"

// Write uploads Parquet files to a temporary stage, which ends with the session whatever happens, and loads them all in one COPY.
func (s *session) Write(ctx context.Context, table string, columns []bulk.Column, batches iter.Seq2[*bulk.Batch, error]) error {
	parts := exactParts(table)
	parts[len(parts)-1] = "BOT_FILES_" + rand.Text()
	stage := strings.Join(words.Each(parts, dialect.ExactName), ".")
	if _, err := s.Exec(ctx, engine.Statement{SQL: "CREATE TEMPORARY STAGE " + stage}); err != nil {
		return err
	}
	defer s.Exec(ctx, engine.Statement{SQL: "DROP STAGE " + stage}) //nolint:errcheck // see above

	inFile, selected := slices.Clone(columns), make([]string, len(columns))
	for i, c := range columns {
		inFile[i].Name = fmt.Sprint("c", i+1)
		if selected[i] = "$1:" + inFile[i].Name; c.Type.Kind == bulk.JSON {
			inFile[i].Type.Kind, selected[i] = bulk.Text, "PARSE_JSON("+selected[i]+"::VARCHAR)"
		}
		selected[i] += "::" + c.Declared
	}
	checked := func(yield func(*bulk.Batch, error) bool) {
		for b, err := range batches {
			if err == nil {
				err = checkDocuments(b)
			}
			if !yield(b, err) {
				return
			}
		}
	}
	rows, err := parquetfile.Split(inFile, checked, fileBytes, func(number int, content []byte) error {
		return s.upload(ctx, stage, fmt.Sprint(number, ".parquet"), content)
	})
	if err != nil || rows == 0 {
		return err
	}
	result, err := s.Exec(ctx, engine.Statement{SQL: fmt.Sprintf("COPY INTO %s (%s)\nFROM (SELECT %s FROM @%s)\n%s\nON_ERROR = ABORT_STATEMENT",
		table, bulk.Names(columns, dialect), strings.Join(selected, ", "), stage, fileFormat)})
	if err == nil && (result.Inserted == nil || *result.Inserted != rows) {
		return engine.Errorf(engine.Transient, "Snowflake did not load all the %s that it was sent", words.Count(rows, "row"))
	}
	return err
}

// upload changes no table, so its outcome is never unknown.
func (s *session) upload(ctx context.Context, stage, name string, content []byte) error {
	sending, release := context.WithCancel(ctx)
	defer release()
	c := &call{task: ctx, contact: sending}
	err := s.conn.UploadStreamWithConfig(sf.WithQueryTag(withCall(sending, c), s.tag), "@"+stage, name, bytes.NewReader(content),
		sf.UploadStreamConfig{Compression: sf.CompressionNone, MaxBuffer: sf.MaxBufferUnbounded})
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return engine.StoppedError()
	}
	if failure, ok := errors.AsType[*engine.Error](err); ok {
		return engine.OfQuery(failure)
	}
	return engine.Errorf(engine.Transient, "a file could not be uploaded to Snowflake's storage: %s", withoutAddress(err))
}

// mayRound finds a number that a VARIANT would keep as floating point.
var mayRound = regexp.MustCompile(`[0-9][eE][-+0-9]|[0-9.]{39}`)

// checkDocuments looks for JSON that PARSE_JSON would alter.
func checkDocuments(b *bulk.Batch) error {
	for i := range b.Vectors {
		v := &b.Vectors[i]
		for row := 0; v.Type.Kind == bulk.JSON && row < v.Len(); row++ {
			if mayRound.Match(v.Bytes(row)) && rounds(v.Bytes(row)) {
				return bulk.Altered(b.Columns[i].Name, "JSON with a number that a VARIANT cannot hold")
			}
		}
	}
	return nil
}

func rounds(document []byte) bool {
	tokens := json.NewDecoder(bytes.NewReader(document))
	tokens.UseNumber()
	for token, err := tokens.Token(); err == nil; token, err = tokens.Token() {
		if number, ok := token.(json.Number); ok && mayRound.MatchString(string(number)) {
			float, _ := number.Float64()
			kept, finite := new(big.Rat).SetString(strconv.FormatFloat(float, 'g', -1, 64))
			if given, ok := new(big.Rat).SetString(string(number)); !ok || !finite || given.Cmp(kept) != 0 {
				return true
			}
		}
	}
	return false
}
