package snapshot

import (
	"slices"
	"strings"

	"github.com/whelk-sh/whelk/internal/scrub"
	"github.com/whelk-sh/whelk/internal/state"
)

// Secret is a variable whose value is not stored. From names the variable of a new shell's environment that gives it.
type Secret struct{ Name, Attributes, From string }

// Withhold takes the secrets out of s, which was made with the environment env.
func (s *Shell) Withhold(secrets *scrub.Scrubber, env []string) {
	s.Env = secrets.Env(env)
	image := &s.Image.State
	image.Vars = slices.DeleteFunc(image.Vars, func(v state.VarImage) bool {
		// A lower-case variable that stays in the shell, such as a parser's token, is judged by its value alone.
		named := (v.Name == strings.ToUpper(v.Name) || strings.Contains(v.Attributes, "x")) && secrets.SecretName(v.Name) || slices.Contains(secrets.Names, v.Name)
		if !slices.ContainsFunc(v.Entries, func(e state.Entry) bool {
			return named && e.Value != "" || secrets.Holds(e.Value) || secrets.Holds(e.Key)
		}) {
			return false
		}
		secret := Secret{v.Name, strings.NewReplacer("a", "", "A", "", "n", "").Replace(v.Attributes), v.Name}
		for _, pair := range env {
			if name, value, _ := strings.Cut(pair, "="); value == v.Entries[0].Value && len(v.Entries) == 1 && !slices.Contains(env, v.Name+"="+value) {
				secret.From = name
			}
		}
		s.Secrets = append(s.Secrets, secret)
		return true
	})
	image.LastArg = secrets.Redact(image.LastArg)
	for i, setting := range s.Image.Settings { // among them the history
		s.Image.Settings[i].Value = secrets.Redact(setting.Value)
	}
}

// Supply gives s the secrets from a new shell's environment, and the other
// variables in which that differs from the old one. It lists the secrets that it lacks.
func (s *Shell) Supply(env []string) (missing []string) {
	values, vars := map[string]string{}, map[string]state.VarImage{}
	for _, v := range s.Image.State.Vars {
		vars[v.Name] = v
	}
	set := func(name, attributes, value string) {
		vars[name] = state.VarImage{Name: name, Attributes: attributes, Set: true, Entries: []state.Entry{{Key: "0", Value: value}}}
	}
	for _, pair := range env {
		name, value, _ := strings.Cut(pair, "=")
		values[name] = value
	}
	for name, value := range values {
		if !slices.Contains(s.Env, name+"="+value) && !vars[name].Dynamic && name != "PWD" {
			set(name, "x", value)
		}
	}
	for _, secret := range s.Secrets {
		if value, ok := values[secret.From]; ok {
			set(secret.Name, secret.Attributes, value)
		} else {
			missing = append(missing, "secret variable "+secret.Name)
		}
	}
	s.Image.State.Vars = s.Image.State.Vars[:0]
	for _, v := range vars {
		s.Image.State.Vars = append(s.Image.State.Vars, v)
	}
	slices.SortFunc(s.Image.State.Vars, func(a, b state.VarImage) int { return strings.Compare(a.Name, b.Name) })
	return missing
}
