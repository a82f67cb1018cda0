package yq

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/getopt"
	"github.com/whelk-sh/whelk/internal/gnu"
)

const maxIndent = 9

var spec = getopt.Spec{
	Usage: "[eval | eval-all] [OPTION]... [EXPRESSION] [FILE]...\nApply EXPRESSION to each YAML, JSON or CSV document in the FILEs, or to all at once.",
	Options: []string{
		"e|exit-status", "expression=TEXT", "from-file=FILE", "I|indent=N", "i|inplace", "p|input-format=FORMAT",
		"o|output-format=FORMAT", "j|tojson", "M|no-colors", "N|no-doc", "0|nul-output", "n|null-input", "P|prettyPrint",
		"r|unwrapScalar[=BOOL]", "c|yaml-compact-seq-indent", "yaml-fix-merge-anchor-to-spec", "f|front-matter=HOW", "V|version",
		"!C|colors", "!s|split-exp=EXPRESSION", "!split-exp-file=FILE", "!v|verbose",
		"!header-preprocess[=BOOL]", "!string-interpolation[=BOOL]", "!csv-separator=CHAR", "!csv-auto-parse[=BOOL]", "!tsv-auto-parse[=BOOL]", "!properties-separator=TEXT",
		"!properties-array-brackets", "!shell-key-separator=TEXT", "!debug-node-info", "!lua-globals", "!lua-prefix=TEXT", "!lua-suffix=TEXT", "!lua-unquoted",
		"!security-disable-env-ops", "!security-disable-file-ops", "!security-enable-system-operator", "!xml-attribute-prefix=TEXT",
		"!xml-content-name=TEXT", "!xml-directive-name=TEXT", "!xml-proc-inst-prefix=TEXT", "!xml-keep-namespace[=BOOL]", "!xml-raw-token[=BOOL]",
		"!xml-skip-directives", "!xml-skip-proc-inst", "!xml-strict-mode",
	},
	HelpLetter: 'h',
}

type options struct {
	expression    string
	files         []string
	input, output string // formats
	indent        int
	frontMatter   string // "", "extract" or "process"

	together, exitCode, inPlace, nullInput  bool
	noSeparators, nul, unwrap, compactLists bool
}

// splitShorts rewrites -o=json and -r=false, which getopt would misread.
func splitShorts(args []string) []string {
	args = slices.Clone(args)
	for i, arg := range args {
		flags, text, found := strings.Cut(arg, "=")
		switch {
		case arg == "--":
			return args
		case !found || len(flags) < 2 || flags[0] != '-' || flags[1] == '-':
		case flags == "-r":
			args[i] = "--unwrapScalar=" + text
		case strings.ContainsAny(flags[len(flags)-1:], "fopI"):
			args[i] = flags + text
		}
	}
	return args
}

func (r *run) parseOptions() error {
	given, operands, err := spec.ParseArgs(r.Call, splitShorts(r.Call.Args))
	r.indent = 2
	unwrap := ""
	for i := 0; err == nil && i < len(given); i++ {
		if o := given[i]; o.Name == "r" {
			unwrap = cmp.Or(o.Value, "true")
		} else {
			err = r.option(o)
		}
	}
	if err != nil {
		return err
	}
	r.takeOperands(operands)
	if err := r.chooseFormats(); err != nil {
		return err
	}
	r.unwrap, err = strconv.ParseBool(cmp.Or(unwrap, strconv.FormatBool(r.output != "json")))
	switch {
	case err != nil:
		return r.Errorf("invalid argument %q for --unwrapScalar", unwrap)
	case r.inPlace && (len(r.files) == 0 || r.files[0] == "-"):
		return r.Errorf("write in place flag only applicable when giving an expression and at least one file")
	case r.frontMatter != "" && len(r.files) > 1:
		return r.Call.Unsupported("--front-matter with several files")
	case r.nullInput && len(r.files) > 0:
		return r.Errorf("cannot pass files in when using null-input flag")
	}
	return nil
}

func (r *run) option(o getopt.Option) (err error) {
	switch o.Name {
	case "e":
		r.exitCode = true
	case "expression":
		r.expression = o.Value
	case "from-file":
		text, err := r.ReadFile(o.Value)
		r.expression = strings.TrimPrefix(gnu.View(text), byteOrderMark)
		return r.fileError("open", o.Value, err)
	case "I":
		if r.indent, err = strconv.Atoi(o.Value); err != nil || r.indent < 0 || r.indent > maxIndent {
			return r.Errorf("invalid argument %q for --indent: it takes 0 to %d", o.Value, maxIndent)
		}
	case "f":
		r.frontMatter, err = spec.Choose(r.Call, "front-matter", o.Value, "extract", "process")
		return err
	case "i":
		r.inPlace = true
	case "p":
		r.input = o.Value
	case "o":
		r.output = o.Value
	case "j":
		r.output = "json"
	case "N":
		r.noSeparators = true
	case "0":
		r.nul = true
	case "n":
		r.nullInput = true
	case "P":
		r.restyled = true
	case "c":
		r.compactLists = true
	case "V":
		r.Call.Stdout.Print("yq (https://github.com/mikefarah/yq/) version v4.53.2\n")
		return command.Exit(0)
	}
	return nil // there are no colors, and merges follow the specification, unasked
}

func (r *run) takeOperands(operands []string) {
	if len(operands) > 0 && slices.Contains([]string{"e", "eval", "ea", "eval-all"}, operands[0]) {
		r.together, operands = operands[0] == "ea" || operands[0] == "eval-all", operands[1:]
	}
	if len(operands) > 0 && r.expression == "" && operands[0] != "-" {
		if info, err := r.Call.FS.Stat(operands[0]); err != nil || info.Mode.IsDir() {
			r.expression, operands = operands[0], operands[1:]
		}
	}
	r.files = operands
}

// formatCalled is the full name of a format, or "".
func formatCalled(name string) string {
	for _, names := range [...]string{"yaml y yml", "json j", "props p properties", "csv c", "tsv t", "shell s sh",
		"xml x", "toml", "kyaml ky", "hcl h tf", "lua l", "ini i", "base64", "uri"} {
		if all := strings.Fields(names); slices.Contains(all, name) {
			return all[0]
		}
	}
	return ""
}

func (r *run) chooseFormats() error {
	isAuto := func(name string) bool { return name == "" || name == "a" || name == "auto" }
	if isAuto(r.input) {
		extension := strings.TrimPrefix(path.Ext(gnu.OrStdin(r.files)[0]), ".")
		if r.input = cmp.Or(formatCalled(strings.ToLower(extension)), "yaml"); isAuto(r.output) {
			r.output = r.input
		}
	} else if isAuto(r.output) {
		r.output = "yaml"
	}
	for _, name := range [...]*string{&r.input, &r.output} {
		if formatCalled(*name) == "" {
			return r.Errorf("unknown format '%s'", *name)
		}
		*name = formatCalled(*name)
	}
	if !slices.Contains([]string{"yaml", "json", "csv", "tsv"}, r.input) {
		return r.Call.Unsupported("the input format " + r.input)
	} else if !slices.Contains([]string{"yaml", "json", "props", "csv", "tsv", "shell"}, r.output) {
		return r.Call.Unsupported("the output format " + r.output)
	}
	return nil
}
