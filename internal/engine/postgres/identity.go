package postgres

func (flavour) OwnNumbers() string { return "OVERRIDING SYSTEM VALUE" }

func (flavour) Numbered(table string) string {
	return "SELECT attname FROM pg_attribute WHERE attrelid = " + oid(table) + " AND attidentity = 'a' AND NOT attisdropped"
}
