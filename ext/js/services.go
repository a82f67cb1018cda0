package js

import (
	"context"
	"crypto/hmac"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"maps"
	"slices"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
)

// serve answers ask, of guests/c/js/src/host.ts. A script can send anything here.
func (e *Extension) serve(ctx context.Context, c *command.Call, request []byte) ([]byte, error) {
	const decodedSize = 16 // what a byte of JSON may come to
	if err := c.Meter.Reserve(decodedSize * len(request)); err != nil {
		return nil, err
	}
	defer c.Meter.Release(decodedSize * len(request))
	value, err := e.answer(ctx, c, request)
	var answer []byte
	if err == nil {
		answer, err = json.Marshal(map[string]any{"value": value})
	}
	if err != nil {
		answer, _ = json.Marshal(map[string]string{"error": err.Error()}) // a string always can be
	}
	return answer, context.Cause(ctx)
}

func (e *Extension) answer(ctx context.Context, c *command.Call, request []byte) (any, error) {
	var name string
	var second, third json.RawMessage
	asked := struct {
		Service string
		Args    [3]any
	}{Args: [3]any{&name, &second, &third}}
	if err := json.Unmarshal(request, &asked); err != nil {
		return nil, err
	}
	switch function := e.functions[name]; {
	case asked.Service == "functions":
		return slices.AppendSeq([]string{}, maps.Keys(e.functions)), nil
	case asked.Service == "unsupported":
		c.Shell.NoteUnsupported(c.Name, name)
		return nil, nil
	case asked.Service == "hash":
		return digest(name, second, third)
	case asked.Service == "call" && function != nil:
		var args []json.RawMessage
		if err := json.Unmarshal(second, &args); err != nil {
			return nil, err
		}
		return function(ctx, args)
	}
	return nil, errors.New("there is no such service")
}

// digest takes data and, for an HMAC, a key, in base64.
func digest(algorithm string, encodedData, encodedKey json.RawMessage) (sum []byte, err error) {
	create := map[string]func() hash.Hash{
		"md5": md5.New, "sha1": sha1.New, "sha224": sha256.New224, "sha256": sha256.New, "sha384": sha512.New384, "sha512": sha512.New,
	}[strings.ReplaceAll(strings.ToLower(algorithm), "-", "")]
	if create == nil {
		return nil, fmt.Errorf("the digest %.40q is not supported", algorithm)
	}
	var data, key []byte
	if err = json.Unmarshal(encodedData, &data); err == nil && encodedKey != nil {
		err = json.Unmarshal(encodedKey, &key)
	}
	h := create()
	if key != nil {
		h = hmac.New(create, key)
	}
	h.Write(data)
	return h.Sum(nil), err
}
