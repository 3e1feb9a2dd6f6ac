package redact

import (
	"encoding/base64"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// tokenPrefixes begin the tokens of well-known issuers. eyJ is a JWT, LS0tLS1CRUdJTi is PEM in base64,
// and H4sI is gzip in base64, which can hold anything.
var tokenPrefixes = []string{
	"eyJ", "LS0tLS1CRUdJTi", "H4sI",
	"k8s-aws-v1.", "AKIA", "ASIA", "ya29.", "AIza", "GOCSPX-", "kubeconfig-u", "sha256~", "dop_v1_", "tskey-",
	"ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "gldt-", "glsa_", "glc_", "dckr_pat_", "npm_",
	"hvs.", "hvb.", "AGE-SECRET-KEY-", "sk_live_", "xoxb-", "xoxp-", "xapp-", "hooks.slack.com/services/",
}

// credentialWords end the name of a credential, in lower case and without separators.
var credentialWords = []string{
	"token", "password", "passwd", "passphrase", "credential", "credentials", "kubeconfig", "authorization",
	"apikey", "accesskey", "accountkey", "secretkey", "privatekey", "sshkey", "licensekey", "signingkey", "encryptionkey",
	"keydata", "clientsecret", "webhooksecret", "sharedsecret",
}

var (
	privateKey = regexp.MustCompile(`(?s)-----BEGIN [A-Z0-9 ]*PRIVATE KEY.*?(-----END [A-Z0-9 ]*-----|$)`)
	// A port is no password, and a short user name is no token: https://team@dev.azure.com is an ordinary URL.
	userinfo   = regexp.MustCompile(`://([^\s/:@"']*:(\d+|\d*[^\d\s/"'][^\s"']*)?|\w{20,})@`)
	knownToken = regexp.MustCompile(`\b(` + anyOf(tokenPrefixes) + `)[\w+/=.:~-]{16,}`)
	// signedQuery has names that mean a credential only in a URL or a connection string.
	signedQuery = regexp.MustCompile(`(?i)([?&;](?:sig|(?:x-\w+-)?signature|auth|code|key|pwd|secret)=)[^\s&;"'{$][^\s&;"']{7,}`)
	// assignment has a name with what follows it, as in YAML, JSON, a query or a flag, and then the value.
	assignment = regexp.MustCompile(`(?im)((?:existing\w*)?(?:` + spelt(credentialWords) + `)\\*["']?[ \t]*[:=][ \t]*)` +
		`((?:bearer |basic )?(?:\\+"[^"]*"|"(?:\\.|[^"\\])*"|'[^']*'|[|>][-+]?(?:\n[ \t]+[^\s:]+$)+|[^\s&,"']+))`)
	copiedData = regexp.MustCompile(`\b(data|stringData|users)\\*"?\s*:`)
	copiedKind = regexp.MustCompile(`\bkind\\*"?\s*:\s*\\*["']?(Secret|Config)\b|\bcurrent-context\b`)
)

func anyOf(words []string) string {
	return strings.ReplaceAll(regexp.QuoteMeta(strings.Join(words, " ")), " ", "|")
}

// spelt matches the words with a separator or without: apiKey, api_key and api-key.
func spelt(words []string) string {
	return strings.NewReplacer("key", "[_-]?key[_-]?", "secret", "[_-]?secret").Replace(anyOf(words))
}

// Text returns free text without what looks like a credential: private keys, the passwords of URLs,
// well-known tokens, and values that are named as one.
func Text(text string) string {
	// Each search for a substring spares ordinary text a regular expression, which is far slower.
	if strings.Contains(text, "PRIVATE KEY") {
		text = privateKey.ReplaceAllString(text, Hidden)
	}
	if strings.Contains(text, "@") {
		text = userinfo.ReplaceAllString(text, "://"+Hidden+"@")
	}
	if strings.Contains(text, "=") && strings.ContainsAny(text, "?;") {
		text = signedQuery.ReplaceAllString(text, "${1}"+Hidden)
	}
	if containsAny(text, tokenPrefixes) {
		text = knownToken.ReplaceAllString(text, Hidden)
	}
	if strings.ContainsAny(text, ":=") && containsAny(letters(text), credentialWords) {
		text = assignment.ReplaceAllStringFunc(text, hideAssigned)
	}
	return text
}

func hideAssigned(match string) string {
	parts := assignment.FindStringSubmatch(match)
	name := parts[1]
	value := parts[2]
	unquoted := strings.Trim(value, `\"'`)
	opensMapping := strings.HasPrefix(value, "{") && strings.HasSuffix(value, ":")
	if isHarmless(unquoted) || opensMapping || strings.HasPrefix(name, "existing") {
		return match
	}
	return name + strings.Replace(value, unquoted, Hidden, 1)
}

// isNamedCredential goes by the end of a name or of a dotted path, as external_secrets_namespace and token_url
// name no credential.
func isNamedCredential(name, value string) bool {
	name = strings.TrimSuffix(letters(strings.TrimSuffix(name, "b64")), "base")
	name = strings.TrimSuffix(name, "value")
	endsName := func(word string) bool { return strings.HasSuffix(name, word) }
	isNamed := endsName("secret") || slices.ContainsFunc(credentialWords, endsName)
	return isNamed && !isHarmless(value) && !secretReference.MatchString(name)
}

// secretReference matches the letters of a name whose value is the name of a Secret, or of a key in one.
var secretReference = regexp.MustCompile(`existing.*secret(key)?$|(pull|tls|ca|cert|certificate|external|credentials)secret$`)

func mentionsCredential(text string) bool {
	text = letters(text)
	return strings.Contains(text, "secret") || containsAny(text, credentialWords)
}

var referencePrefixes = []string{"arn:", "{{", "${", "$(", "<path:", "--"}

// isHarmless reports whether a value is a switch or a reference, whatever its name says.
func isHarmless(value string) bool {
	startsValue := func(prefix string) bool { return strings.HasPrefix(value, prefix) }
	isSwitch := slices.Contains([]string{"", "true", "false", "null", "{", "{}", "[]"}, strings.ToLower(value))
	return isSwitch || slices.ContainsFunc(referencePrefixes, startsValue)
}

// isCopy reports whether text looks like a Secret or a kubeconfig.
func isCopy(text string) bool {
	return containsAny(text, []string{"kind", "current-context"}) && copiedKind.MatchString(text) && copiedData.MatchString(text)
}

// base64Texts returns the stretches of text that decoding parts of a value as base64 gives.
func base64Texts(value string) []string {
	const shortest = 8
	var texts []string
	for word := range strings.FieldsFuncSeq(standardBase64.Replace(value), isNotBase64) {
		// What stands before the base64 may be of the same alphabet.
		for start := 0; start < 4 && len(word)-start > shortest; start++ {
			decoded, _ := base64.RawStdEncoding.DecodeString(word[start:]) // It gives what it could decode.
			for text := range strings.FieldsFuncSeq(string(decoded), isNotText) {
				if len(text) >= shortest {
					texts = append(texts, text)
				}
			}
		}
	}
	return texts
}

var standardBase64 = strings.NewReplacer("-", "+", "_", "/", "\n", "", "\r", "")

func isNotBase64(r rune) bool { return isNotAlphanumeric(r) && r != '+' && r != '/' }

func isNotAlphanumeric(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }

func isNotText(r rune) bool { return r > '~' || r < ' ' && !unicode.IsSpace(r) }

// letters returns those of a text, in lower case.
func letters(text string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsLetter(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, text)
}

func containsAny(text string, parts []string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}
