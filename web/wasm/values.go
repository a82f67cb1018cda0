//go:build js

package main

import (
	"iter"
	"syscall/js"

	"github.com/whelk-sh/whelk/internal/gnu"
)

type object = map[string]any

var uint8Array = js.Global().Get("Uint8Array")

func toBytes(data []byte) js.Value {
	array := uint8Array.New(len(data))
	if len(data) > 0 {
		js.CopyBytesToJS(array, data)
	}
	return array
}

func fromBytes(array js.Value) []byte {
	data := make([]byte, array.Length())
	js.CopyBytesToGo(data, array)
	return data
}

// text reads a string, or bytes that need not be UTF-8.
func text(v js.Value) string {
	if v.Type() == js.TypeString {
		return v.String()
	}
	return gnu.View(fromBytes(v))
}

// elements yields those of an array, and nothing for undefined.
func elements(array js.Value) iter.Seq[js.Value] {
	return func(yield func(js.Value) bool) {
		if array.IsUndefined() {
			return
		}
		for i := range array.Length() {
			if !yield(array.Index(i)) {
				return
			}
		}
	}
}

func texts(array js.Value) (all []string) {
	for element := range elements(array) {
		all = append(all, text(element))
	}
	return all
}

func list[T any](items []T) []any { return mapped(items, func(item T) any { return item }) }

func mapped[T any](items []T, convert func(T) any) []any {
	values := make([]any, len(items))
	for i, item := range items {
		values[i] = convert(item)
	}
	return values
}
