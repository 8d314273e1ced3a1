package edn

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// shape prints a form with a separator that the input does not use.
func shape(f Form) string {
	if f.Kind() == Atom || f.Kind() == String {
		return string(f.Text())
	}
	var items []string
	for item := f.First(); item.Kind() != Absent; item = item.Next() {
		items = append(items, shape(item))
	}
	return map[Kind]string{Sequence: "seq", Map: "map", Tagged: "tag"}[f.Kind()] + "<" + strings.Join(items, "|") + ">"
}

// decode lists the forms in text and then any error, each with its line.
func decode(text string, buffer int) (out []string) {
	d := NewDecoder(strings.NewReader(text), 1)
	d.room = buffer
	line, err := Each(d, keep, func(f *Form, line int) error {
		out = append(out, fmt.Sprintf("%d: %s", line, shape(*f)))
		return nil
	})
	if errors.Is(err, io.EOF) {
		return out
	}
	return append(out, fmt.Sprintf("%d: %v", line, err))
}

func keep(into *Form, f Form) error {
	*into = f
	return nil
}

func TestLongTextIsVisitedInOrderUpToTheFirstError(t *testing.T) {
	const lines, last = 200_000, 150_000
	var text strings.Builder
	for i := range lines {
		fmt.Fprintf(&text, "{%d}\n", i+1)
	}
	visited, enough := 0, errors.New("enough")
	line, err := Each(NewDecoder(strings.NewReader(text.String()+"]"), 1), keep, func(f *Form, line int) error {
		visited++
		if n, _ := f.First().Int(); n != int64(visited) || line != visited || visited == last {
			return enough
		}
		return nil
	})
	assert.Equal(t, enough, err)
	assert.Equal(t, [2]int{last, last}, [2]int{line, visited})
}

var samples = []struct {
	text string
	want []string
}{
	{"{:a [1 (2 #{3})],\n :b nil} x", []string{"1: map<:a|seq<1|seq<2|seq<3>>>|:b|nil>", "2: x"}},
	{"[{}\n{}] (a)", []string{"1: map<>", "2: map<>", "2: a"}},
	{`{0x1f 1/2 ##Inf 1.5M #'a/b <init>}`, []string{"1: map<0x1f|1/2|##Inf|1.5M|#'a/b|<init>>"}},
	{`{"a\"]\\" #"\d" \] \newline \" \,}`, []string{`1: map<"a\"]\\"|#"\d"|\]|\newline|\"|\,>`}},
	{`#a.B{:x #:n{:y #inst "1"}} #<Ref <1>>`, []string{`1: tag<map<:x|tag<map<:y|tag<"1">>>>>`, "1: #<Ref <1>>"}},
	{"; ]\n#_ #_ a [b] ^{:m 1} c {d #_e ;f\n} ;", []string{"2: c", "2: map<d>"}},
	{"{:a 12\x1b}", []string{"1: unexpected control character 0x1b"}},
	{"{:a 12,:b\"c\"}", []string{`1: map<:a|12|:b|"c">`}},
	{"{a\n]", []string{"2: unexpected ]"}},
	{"a\x1b", []string{"1: unexpected control character 0x1b"}},
	{"# a", []string{"1: # is not followed by a tag"}},
	{"#<a\n>", []string{"1: #< is not closed on its line"}},
	{"[a\n{\"b", []string{"1: a", "2: " + ErrCutOff.Error()}},
	{"[a", []string{"1: a", "1: " + ErrCutOff.Error()}},
	{strings.Repeat("{", MaxDepth+1), []string{"1: " + errTooDeep.Error()}},
	{strings.Repeat("#a ", MaxDepth+1), []string{"1: " + errTooDeep.Error()}},
	{strings.Repeat("#_", MaxDepth+1), []string{"1: " + errTooDeep.Error()}},
}

func TestDecoder(t *testing.T) {
	for _, s := range samples {
		assert.Equal(t, s.want, decode(s.text, 1<<10), s.text)
	}
}

func TestInt(t *testing.T) {
	for text, want := range map[string]string{
		"0": "0", "-12": "-12", "+7N": "7", "9223372036854775807": "9223372036854775807",
		"9223372036854775808": "", "1.0": "", "1/2": "", "-": "", `"1"`: "", ":1": "", "{1}": "",
	} {
		f, _, err := new(Decoder).Leading([]byte(text), 1)
		require.NoError(t, err)
		got := ""
		if n, ok := f.Int(); ok {
			got = fmt.Sprint(n)
		}
		assert.Equal(t, want, got, text)
	}
}

// Where the buffer happens to end must not change what is read.
func FuzzDecoder(f *testing.F) {
	for _, s := range samples {
		f.Add(s.text, uint8(0))
	}
	f.Fuzz(func(t *testing.T, text string, buffer uint8) {
		require.Equal(t, decode(text, len(text)+1), decode(text, 1+int(buffer)))
	})
}
