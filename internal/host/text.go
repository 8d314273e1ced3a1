package host

import (
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ErrTooLarge is wrapped by the error for input past a size limit.
var ErrTooLarge = errors.New("the file is larger than the limit")

// CheckSize refuses a size above limit, which is a whole number of MiB.
func CheckSize(size, limit int64) error {
	if size > limit {
		return fmt.Errorf("%w of %d MiB", ErrTooLarge, limit>>20)
	}
	return nil
}

// ReadFile reads the file at path, if it is within limit. Its errors name the file.
func ReadFile(path string, limit int64) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close() //nolint:errcheck // It was only read.
	data, err := ReadAll(f, limit)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return data, nil
}

// ReadAll reads r to its end, but gives up as soon as it is past limit.
func ReadAll(r io.Reader, limit int64) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, limit+1))
	if err != nil {
		return nil, err
	}
	return data, CheckSize(int64(len(data)), limit)
}

// asUTF8 drops a byte-order mark, and converts what follows one of UTF-16, which
// PowerShell's ">" writes. Other bytes pass as they are, so it never fails.
func asUTF8() transform.Transformer { return unicode.BOMOverride(transform.Nop) }

// UTF8Reader returns the text of r in UTF-8, with no byte-order mark.
func UTF8Reader(r io.Reader) io.Reader { return transform.NewReader(r, asUTF8()) }

// UTF8 is UTF8Reader for text that has been read.
func UTF8(data []byte) []byte {
	text, _, _ := transform.Bytes(asUTF8(), data)
	return text
}

// Text returns what a person meant by a file: it has "\n" line ends, and none of
// what comes with copying from a terminal or a web page, or with joining files.
// Line numbers do not change.
func Text(data []byte) string {
	text := string(UTF8(data))
	if strings.Contains(text, "\x1b[") {
		text = colour.ReplaceAllString(text, "")
	}
	return plain.Replace(text)
}

var colour = regexp.MustCompile("\x1b\\[[0-9;]*[mK]")

var plain = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\ufeff", "", "\u00a0", " ")

// A lone "#" is left out: it starts a comment in every format that is read.
var prompt = regexp.MustCompile(`^(\(\S+\) )?(` +
	`[$%>❯➜] ` + // $ cat
	`|\[[^\]]*@[^\]]*\] ?[$#%]` + // [me@host dir]$ cat
	`|[\w.-]+@[\w.-]+([: ][^=$#%]*)?[$#%] ` + // me@host:~$ cat
	`|(ba|z)?sh-[\d.]+[$#] ` + // bash-5.2$ cat
	`|[~/][^\s=]* ?[$#%] ` + // ~/dir $ cat
	`|(PS )?[A-Za-z]:\\[^>]*>|PS [~/][^>]*>)`) // C:\dir>type

var fenced = regexp.MustCompile("^(\\s*)```\\w*((?s).*\n)```\\s*$")

// DropPrompt blanks the first line that has any text, if it is a prompt. It
// first takes off a Markdown fence that stands round the whole text.
func DropPrompt(text string) string {
	if m := fenced.FindStringSubmatch(text); m != nil {
		text = m[1] + m[2]
	}
	start := len(text) - len(strings.TrimLeft(text, " \t\n"))
	line, _, _ := strings.Cut(text[start:], "\n")
	if !prompt.MatchString(line) {
		return text
	}
	return text[:start] + text[start+len(line):]
}
