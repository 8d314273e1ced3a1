package host

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode/utf16"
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

// ReadAll reads r to its end, but gives up as soon as it is past limit.
func ReadAll(r io.Reader, limit int64) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, limit+1))
	if err != nil {
		return nil, err
	}
	return data, CheckSize(int64(len(data)), limit)
}

// Text returns the text with "\n" line ends and no byte-order mark. It reads
// UTF-16, which PowerShell's ">" writes, and takes no-break spaces, which come
// with text copied from a web page, for spaces. It drops a terminal's colour
// codes. Line numbers do not change.
func Text(data []byte) string {
	var text string
	switch {
	case bytes.HasPrefix(data, []byte{0xff, 0xfe}):
		text = fromUTF16(data, binary.LittleEndian)
	case bytes.HasPrefix(data, []byte{0xfe, 0xff}):
		text = fromUTF16(data, binary.BigEndian)
	default:
		text = string(data)
	}
	if strings.Contains(text, "\x1b[") {
		text = colour.ReplaceAllString(text, "")
	}
	return plain.Replace(text)
}

var colour = regexp.MustCompile("\x1b\\[[0-9;]*[mK]")

var plain = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\ufeff", "", "\u00a0", " ")

func fromUTF16(data []byte, order binary.ByteOrder) string {
	units := make([]uint16, len(data)/2)
	for i := range units {
		units[i] = order.Uint16(data[2*i:])
	}
	return string(utf16.Decode(units))
}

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
