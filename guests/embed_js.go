package guests

var coreutils Archive

// SetCoreutils supplies the archive, which a web page fetches rather than
// embeds. Call it before any guest runs.
func SetCoreutils(archive Archive) { coreutils = archive }

// Coreutils returns the archive given to SetCoreutils.
func Coreutils() Archive { return coreutils }
