// Package whelk is the root of a module that gives Go programs a bash for
// untrusted scripts. Start with package [github.com/whelk-sh/whelk/bash].
package whelk
