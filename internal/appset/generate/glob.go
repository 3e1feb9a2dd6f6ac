package generate

import (
	"maps"
	"regexp"
	"strings"
)

var globToken = regexp.MustCompile(`\*\*/|\*\*|\[[!^]?[^\]]+\]|\\.|(?s:.)`)

// globToRegexp reads a pathspec, where * crosses slashes, or a pattern of the new globbing, where only ** does.
func globToRegexp(glob string, newGlobbing bool) *regexp.Regexp {
	tokens := map[string]string{"**/": ".*/", "**": ".*", "*": ".*", "?": "."}
	if newGlobbing {
		tokens = map[string]string{"**/": "(.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
		segments := strings.Split(glob, "/")
		for i, segment := range segments {
			if segment != "**" {
				segments[i] = strings.ReplaceAll(segment, "**", "*")
			}
		}
		glob = strings.Join(segments, "/")
		if strings.Contains(glob, "{") {
			maps.Copy(tokens, map[string]string{"{": "(", ",": "|", "}": ")"})
		}
	}
	compiled, err := regexp.Compile("^" + globToken.ReplaceAllStringFunc(glob, func(token string) string {
		if translated, special := tokens[token]; special {
			return translated
		}
		if len(token) > 2 && token[0] == '[' {
			return strings.Replace(token, "[!", "[^", 1)
		}
		return regexp.QuoteMeta(strings.TrimPrefix(token, `\`))
	}) + "$")
	if err != nil {
		return matchesNothing
	}
	return compiled
}

var matchesNothing = regexp.MustCompile(`$.`)
