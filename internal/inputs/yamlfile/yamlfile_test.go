package yamlfile_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"fleetcluster.dev/fleetcluster/internal/inputs/yamlfile"
	"fleetcluster.dev/fleetcluster/internal/inputs/yamlfile/yamlfiletest"
)

func toJSON(file string) (string, error) {
	text, err := yamlfile.Text([]byte(file))
	if err != nil {
		return "", err
	}
	root, err := yamlfile.Parse(text, yamlfile.Limits{Bytes: 1 << 20, Depth: 4})
	if err != nil {
		return "", err
	}
	return string(root.JSON()), nil
}

func TestParse(t *testing.T) {
	for name, tc := range map[string]struct{ file, want string }{
		"no document":              {"# nothing\n---\n", `null`},
		"spelling is kept":         {`[1.10, on, 010, 1e3, NaN, "1", 1, 1.5, true, ~, <&>]`, `["1.10","on","010","1e3","NaN","1",1,1.5,true,null,"<&>"]`},
		"merge precedence":         {"a: &a {x: 1}\nb: {z: 3, <<: [*a, {x: 2, y: 2, z: 2}]}", `{"a":{"x":1},"b":{"x":1,"y":2,"z":3}}`},
		"JSON escapes and tabs":    {"\t{\n\t\"a\": \"\\/\\\\/\\ud83d\\ude00\"\n}\n\t", `{"a":"/\\/😀"}`},
		"no-break space in prose":  {"a: b\u00a0c # d\u00a0e", "{\"a\":\"b\u00a0c\"}"},
		"joined files":             {"\ufeffa: 1\n\ufeffb: 2\n\x1a", `{"a":1,"b":2}`},
		"U+FFFD in UTF-16":         {"\xff\xfea\x00\xfd\xff", "\"a\ufffd\""},
		"own key that is a number": {"{1: own, <<: {1: merged}}", `{"1":"own"}`},
		"two merge keys":           {"{<<: {a: 1}, <<: {a: 2, b: 2}}", `{"a":1,"b":2}`},
		"an alias for a key":       {"a: &k b\n*k : c", `{"a":"b","b":"c"}`},
		"standard tags":            {"[!!str 1, !!int 1, !!null a, !<tag:yaml.org,2002:str> b]", `["1","1",null,"b"]`},
		"at the depth limit":       {"[[[[1]]]]", "[[[[1]]]]"},
	} {
		t.Run(name, func(t *testing.T) { NewWithT(t).Expect(toJSON(tc.file)).To(Equal(tc.want)) })
	}
}

func TestRefusalsNameTheCauseAndQuoteNothing(t *testing.T) {
	for name, tc := range map[string]struct{ file, want string }{
		"Latin-1":                 {"a: b\nc: MARKER\xe9", "line 2 is not valid UTF-8"},
		"cut UTF-16":              {"\xff\xfea\x00:", "damaged UTF-16"},
		"lone surrogate":          {"\xff\xfea\x00\x3d\xd8", "damaged UTF-16"},
		"tab":                     {"a:\n\tMARKER: c", "line 2 is indented with a tab"},
		"no-break indentation":    {"a:\n\u00a0\u00a0MARKER: c", "line 2 has a no-break"},
		"no-break after a colon":  {"a: b\nc:\u00a0MARKER\n", "line 2 has a no-break"},
		"no-break after a value":  {"a: MARKER\u00a0", "line 1 has a no-break"},
		"no-break before comment": {"a: MARKER\u00a0# c", "line 1 has a no-break"},
		"control character":       {"a: b\nc: \x1b[0mMARKER", "line 2 has a control character"},
		"merge conflict":          {"a: b\n<<<<<<< MARKER\nc: d\n", "line 2 has a merge conflict"},
		"open quote":              {"a: b\nc: \"MARKER", "near line 2"},
		"unknown anchor":          {"a: *MARKER", "alias without an anchor"},
		"cycle":                   {"a: &MARKER [*MARKER]", "inside its own anchor"},
		"merge cycle":             {"&MARKER {<<: *MARKER}", "inside its own anchor"},
		"duplicate":               {"MARKER: 1\nMARKER: 2", "line 2 has a duplicate of the key on line 1"},
		"two documents":           {"a: 1\n---\nMARKER: 2", "line 2 starts a second"},
		"tag":                     {"a: !MARKER b", "tag that is not supported"},
		"template":                {"a: {{ MARKER }}", "key that is not text"},
		"merged scalar":           {"<<: MARKER", "not a map"},
		"too deep":                {"[[[[[1]]]]]", "more than 4 levels"},
		"too deep by alias":       {"a: &a [[[1]]]\nb: [*a]", "more than 4 levels"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := toJSON(tc.file)
			NewWithT(t).Expect(err).To(MatchError(And(ContainSubstring(tc.want), Not(ContainSubstring("MARKER")))))
		})
	}
}

func TestOtherEncodingsAndFencesAreRefused(t *testing.T) {
	for _, text := range []string{"a: Zürich", `{"a":"b"}`} {
		for _, form := range yamlfiletest.Refused(text) {
			_, err := toJSON(string(form.File))
			NewWithT(t).Expect(err).To(MatchError(And(ContainSubstring(form.Cause), ContainSubstring(form.Fix))), form.Name)
		}
	}
}

func TestHostileInputIsRefusedInLittleMemory(t *testing.T) {
	var laughs strings.Builder
	fmt.Fprintf(&laughs, "a0: &a0 %s\n", strings.Repeat("x", 100))
	for i := range 3 {
		fmt.Fprintf(&laughs, "a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d,", i), 1000))
	}
	for name, tc := range map[string]struct{ file, want string }{
		"large":           {strings.Repeat("a", 1<<20+1), "larger than the limit"},
		"aliases":         {laughs.String(), "aliases expand it"},
		"aliases of maps": {"a: &a {k: v}\nb: &b [" + strings.Repeat("*a,", 1000) + "]\nc: [" + strings.Repeat("*b,", 1000) + "]", "aliases expand it"},
		"wide":            {"[" + strings.Repeat("a,", 500_000) + "]", "entries"},
		"deep":            {strings.Repeat("[", 90_000), "levels deep"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			_, err := toJSON(tc.file)
			runtime.ReadMemStats(&after)
			g.Expect(err).To(MatchError(ContainSubstring(tc.want)))
			g.Expect(after.TotalAlloc - before.TotalAlloc).To(BeNumerically("<", 32<<20))
		})
	}
}

func TestEverySpellingGivesOneResult(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		file := yamlfiletest.Saved("a:\n  b: [Zürich, 😀]\nc: |-\n  one\n  two\nd: e\n").Draw(t, "file")
		NewWithT(t).Expect(toJSON(string(file))).To(Equal(`{"a":{"b":["Zürich","😀"]},"c":"one\ntwo","d":"e"}`))
	})
}
