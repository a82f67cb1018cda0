//go:build !js

package budget

import "context"

func yield(context.Context, int64) {}

func (e *Error) remedy() string {
	if e.Flag == "" {
		return e.Option
	}
	return e.Option + " or " + e.Flag
}
