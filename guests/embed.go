//go:build !js

package guests

import _ "embed" // for the archive

//go:embed coreutils.wasm.zst
var coreutils []byte

// Coreutils returns the embedded archive, which must not be changed.
func Coreutils() Archive { return coreutils }
