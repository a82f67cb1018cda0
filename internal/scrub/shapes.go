package scrub

import "strings"

// prefixed are the tokens that start with a fixed text, and the least that follows it.
var prefixed = [...]struct {
	prefix string
	least  int
}{
	// Clouds.
	{"AKIA", 16}, {"ASIA", 16}, {"ABSK", 40}, {"AIza", 35}, {"ya29.", 20}, {"GOCSPX-", 20}, {"dop_v1_", 40}, {"doo_v1_", 40},
	{"LTAI", 16}, {"hvs.", 24}, {"dapi", 32}, {"dp.pt.", 40}, {"glsa_", 32}, {"tskey-", 20}, {"AGE-SECRET-KEY-1", 50},
	// Model providers.
	{"sk-", 20}, {"hf_", 30}, {"gsk_", 40}, {"xai-", 40}, {"r8_", 30}, {"pplx-", 40}, {"nvapi-", 40},
	// Code hosts and registries.
	{"ghp_", 30}, {"gho_", 30}, {"ghu_", 30}, {"ghs_", 30}, {"ghr_", 30}, {"github_pat_", 30}, {"glpat-", 20}, {"glrt-", 20}, {"gldt-", 20},
	{"ATATT", 40}, {"ATBB", 28}, {"npm_", 36}, {"pypi-", 50}, {"rubygems_", 40}, {"dckr_pat_", 20}, {"lin_api_", 30},
	// Payments.
	{"sk_live_", 16}, {"sk_test_", 16}, {"rk_live_", 16}, {"rk_test_", 16}, {"whsec_", 24}, {"sq0atp-", 20}, {"sq0csp-", 30}, {"shpat_", 32}, {"shpss_", 32},
	// Chat and mail.
	{"xoxb-", 10}, {"xoxp-", 10}, {"xoxa-", 10}, {"xoxr-", 10}, {"xoxs-", 10}, {"xapp-", 10}, {"SG.", 60},
	{"Bearer ", 16},
}

// webhooks are the URLs whose path is a secret.
var webhooks = [...]string{"hooks.slack.com/services/", "discord.com/api/webhooks/", "discordapp.com/api/webhooks/"}

func isAlphanumeric(c byte) bool { return isDigit(c) || c|0x20 >= 'a' && c|0x20 <= 'z' }
func isDigit(c byte) bool        { return c >= '0' && c <= '9' }
func isToken(c byte) bool        { return isAlphanumeric(c) || c == '_' || c == '-' }
func isDotted(c byte) bool       { return isToken(c) || c == '.' }
func isEncoded(c byte) bool      { return isDotted(c) || c == '/' || c == '+' || c == '=' }

// span returns where the run of bytes in a class ends.
func span(text string, from int, in func(byte) bool) int {
	for from < len(text) && in(text[from]) {
		from++
	}
	return from
}

// window bounds how far a shape looks ahead before it is sure, which keeps a search linear.
const window = 512

// findShape finds the first thing shaped like a secret; start is -1 if there is none.
func findShape(text string, from int) (start, end int) {
	for i := from; i < len(text); i++ {
		rest := text[i:]
		switch {
		case strings.HasPrefix(rest, "://"):
			if start, end = urlPassword(rest[:min(len(rest), 8*window)]); start < end {
				return i + start, i + end
			}
		case strings.HasPrefix(rest, "-----BEGIN "):
			if end = privateKey(rest); end > 0 {
				return i, i + end
			}
		case isAlphanumeric(rest[0]) && (i == 0 || !isAlphanumeric(text[i-1])) && startsToken(rest[:min(len(rest), window)]):
			return i, span(text, i+strings.IndexAny(rest[:min(len(rest), 12)], " :")+1, isEncoded)
		}
	}
	return -1, -1
}

func startsToken(text string) bool {
	for i := range prefixed {
		if shape := &prefixed[i]; shape.prefix[0] == text[0] && strings.HasPrefix(text, shape.prefix) {
			body := text[len(shape.prefix):span(text, len(shape.prefix), isDotted)]
			if len(body) >= shape.least && looksRandom(body) {
				return true
			}
		}
	}
	for _, prefix := range &webhooks {
		if strings.HasPrefix(text, prefix) {
			return true
		}
	}
	if strings.HasPrefix(text, "eyJ") { // a JSON Web Token
		header := span(text, 0, isToken)
		return header == window || header >= 10 && strings.HasPrefix(text[header:], ".ey")
	}
	id := span(text, 0, isDigit) // a Telegram bot's token
	return id >= 8 && id <= 10 && strings.HasPrefix(text[id:], ":AA") && span(text, id+1, isToken)-id > 30
}

// looksRandom tells a token from lower-case words that are joined by punctuation.
func looksRandom(body string) bool {
	return !strings.ContainsAny(body, "-_.") || strings.ContainsFunc(body, func(r rune) bool { return r >= '0' && r <= '9' || r >= 'A' && r <= 'Z' })
}

// urlPassword finds the password in "://user:password@host".
func urlPassword(text string) (start, end int) {
	authority := text[:span(text, len("://"), func(c byte) bool { return c > ' ' && c != '/' && c != '"' })]
	return len("://") + strings.IndexByte(authority[len("://"):], ':') + 1, passwordEnd(authority)
}

func passwordEnd(authority string) int {
	at := strings.LastIndexByte(authority, '@')
	if at < 0 || !strings.Contains(authority[len("://"):at], ":") {
		return 0
	}
	return at
}

// privateKey returns the length of the key in PEM that starts text, or 0.
func privateKey(text string) int {
	label, _, _ := strings.Cut(text[len("-----"):min(len(text), 64)], "-----")
	if !strings.Contains(label, "PRIVATE KEY") {
		return 0
	}
	footer := "-----END" + strings.TrimPrefix(label, "BEGIN") + "-----"
	if end := strings.Index(text, footer); end >= 0 {
		return end + len(footer)
	}
	return len(text)
}
