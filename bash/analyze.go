package bash

import (
	"context"
	"errors"
	"fmt"

	"github.com/whelk-sh/whelk/internal/analyze"
	"github.com/whelk-sh/whelk/internal/parse"
)

// Analysis is what a script may do, on any of its branches: its Commands, the
// paths that it Reads and Writes, and whether it is Opaque, which means that it
// may do more. Its Doubts then say why.
type Analysis = analyze.Analysis

// AnalyzedCommand is a command that a script names: its Name, Args and Line, the
// indexes of the Dynamic arguments, and the wrappers that it is started Via.
type AnalyzedCommand = analyze.Command

// Doubt is one Reason why an analysis is opaque, with its Line. It is About "commands" or "files".
type Doubt = analyze.Doubt

// Analyze says what a script would do in a new shell, without running it. It is
// for showing and sorting scripts; a policy is what holds one back. The error
// is a syntax error, or a [*LimitError] under the default limits.
func Analyze(script string) (*Analysis, error) {
	c := defaultConfig()
	meter, done := c.spareMeter(context.Background())
	defer done()
	analysis, err := analyze.Script(meter, script)
	if syntax, ok := errors.AsType[*parse.Error](err); ok {
		err = fmt.Errorf("bash: line %d: %s", syntax.Line, syntax.Message)
	}
	return analysis, err
}
