package job

import (
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"gopkg.in/yaml.v3"

	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/yamlfile"
)

// folder is where one job file finds the files that it names. It remembers them, so that an edit is noticed.
type folder struct {
	files fs.FS
	name  string // within files
	read  map[string]*sqlFile
	// drafts stand in for files, by their names within files.
	drafts map[string][]byte
}

func folderOf(files fs.FS, jobFile string, drafts map[string][]byte) *folder {
	return &folder{files: files, name: path.Dir(jobFile), read: map[string]*sqlFile{}, drafts: drafts}
}

// sqlFile is a file as last read.
type sqlFile struct {
	stamp   stamp
	text    string
	refusal string // why it cannot be used
}

func (f *folder) open(relative string) *sqlFile {
	if f.read[relative] == nil {
		f.read[relative] = f.load(relative)
	}
	return f.read[relative]
}

func (f *folder) load(relative string) *sqlFile {
	var file sqlFile
	name, err := Beside(f.files, f.name, relative)
	source, drafted := f.drafts[path.Join(f.name, relative)]
	if err == nil && !drafted {
		file.stamp, source, err = readRegular(f.files, name)
	}
	if err != nil {
		return &sqlFile{refusal: cannotRead("file", err)}
	}
	file.text, file.refusal = yamlfile.DecodeText(source)
	return &file
}

// holds reports that every file says what it said.
func (f *folder) holds() bool {
	for relative, file := range f.read {
		if file.stamp.holds(f.files, path.Join(f.name, relative)) {
			continue
		}
		now := f.load(relative)
		if now.text != file.text || now.refusal != file.refusal {
			return false
		}
		file.stamp = now.stamp
	}
	return true
}

// Beside returns the name within files of a path that is relative to a folder, with its links followed.
// Neither the path nor a link may lead out of files. The folder itself may be a link to anywhere.
func Beside(files fs.FS, folder, relative string) (string, error) {
	const mostLinks = 40
	name, rest := folder, ""
	for range mostLinks {
		if name = path.Join(name, relative, rest); path.IsAbs(relative) || !fs.ValidPath(name) {
			return "", errors.New("it is outside the jobs folder")
		}
		link := firstLink(files, folder, name)
		if link == "" {
			return name, nil
		}
		target, err := fs.ReadLink(files, link)
		if err != nil {
			return "", err
		}
		name, relative, rest = path.Dir(link), filepath.ToSlash(target), name[len(link):]
	}
	return "", errors.New("its links go round in a circle")
}

func firstLink(files fs.FS, trusted, name string) string {
	var prefix string
	for part := range strings.SplitSeq(name, "/") {
		if prefix = path.Join(prefix, part); strings.HasPrefix(trusted+"/", prefix+"/") {
			continue
		}
		if info, err := fs.Lstat(files, prefix); err == nil && info.Mode()&fs.ModeSymlink != 0 {
			return prefix
		}
	}
	return ""
}

func relativePath(name string) string { return path.Clean(strings.ReplaceAll(name, `\`, "/")) }

// statementsIn returns the statements of the file that a task names. Each has a node of its own, which places faults in that file.
func (r *TaskReader) statementsIn(name text) (statements []text) {
	if name = r.Plain(name); name.Node == nil || !r.hasDialect {
		return nil
	}
	relative := relativePath(name.Value)
	file := r.folder.open(relative)
	if file.refusal != "" {
		r.Fault(name.Node, "%s: %s", clip(name.Value), file.refusal)
		return nil
	}
	r.kept.Files[relative] = file.text
	shown := filepath.Join(filepath.Dir(r.File), filepath.FromSlash(relative))
	whole := r.textIn(shown, 1, file.text)
	for i, c := range file.text {
		if c == 0 || c == utf8.RuneError && !strings.HasPrefix(file.text[i:], "\uFFFD") {
			r.faultAt(whole.Node, i, "This line is not UTF-8 text. Save the file as UTF-8.")
			return nil
		}
	}
	pieces, err := sqltext.Split(file.text, r.warehouse.Dialect)
	if err != nil {
		r.faultIn(whole.Node, sqltext.Resolved{}, err)
	} else if len(pieces) == 0 {
		r.Fault(name.Node, "%s holds no statement.", clip(name.Value))
	}
	line, counted := 1, 0
	for _, piece := range pieces {
		line, counted = line+strings.Count(file.text[counted:piece.Offset], "\n"), piece.Offset
		statements = append(statements, r.textIn(shown, line, piece.Text))
	}
	return statements
}

func (r *reader) textIn(file string, line int, value string) text {
	node := &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.LiteralStyle, Value: value, Line: line}
	r.fileOf[node] = file
	return text{Value: value, Node: node}
}

// problemAt returns the file and line of an offset in a value's text.
func (r *reader) problemAt(node *yaml.Node, offset int) Problem {
	if file, ok := r.fileOf[node]; ok {
		return Problem{File: file, Line: node.Line + strings.Count(node.Value[:min(offset, len(node.Value))], "\n")}
	}
	return Problem{File: r.File, Line: r.LineAt(node, offset)}
}

// Place is where a piece of SQL starts.
type Place struct {
	File string
	Line int
}

func (r *reader) startOf(node *yaml.Node) Place {
	switch file, ok := r.fileOf[node]; {
	case ok:
		return Place{file, node.Line}
	case node.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0:
		return Place{r.File, node.Line + 1}
	}
	return Place{r.File, node.Line}
}
