package wasifs

import "github.com/whelk-sh/whelk/vfs"

// The names of the two modules.
const (
	ModuleWASI  = "wasi_snapshot_preview1"
	ModuleWhelk = "whelk"
)

// Function is one import. Each returns an errno as an i32, but for proc_exit.
type Function struct {
	Name string
	// Params has an 'i' for each parameter of type i32 and an 'I' for each i64.
	Params string

	call         func(*Process, arguments) error
	keepsPending bool // buffered output need not be flushed first
}

// Functions returns the imports of one module.
func Functions(module string) []Function {
	switch module {
	case ModuleWASI:
		return wasiFunctions()
	case ModuleWhelk:
		return whelkFunctions()
	}
	return nil
}

func wasiFunctions() []Function {
	return []Function{
		{"args_get", "ii", (*Process).argsGet, true},
		{"args_sizes_get", "ii", (*Process).argsSizesGet, true},
		{"clock_res_get", "ii", (*Process).clockResGet, true},
		{"clock_time_get", "iIi", (*Process).clockTimeGet, true},
		{"environ_get", "ii", (*Process).environGet, true},
		{"environ_sizes_get", "ii", (*Process).environSizesGet, true},
		{"fd_advise", "iIIi", (*Process).fdCheck, true},
		{"fd_allocate", "iII", unsupported, true},
		{"fd_close", "i", (*Process).fdClose, false},
		{"fd_datasync", "i", (*Process).fdCheck, false},
		{"fd_fdstat_get", "ii", (*Process).fdFdstatGet, true},
		{"fd_fdstat_set_flags", "ii", (*Process).fdFdstatSetFlags, true},
		{"fd_fdstat_set_rights", "iII", unsupported, true},
		{"fd_filestat_get", "ii", (*Process).fdFilestatGet, true},
		{"fd_filestat_set_size", "iI", (*Process).fdFilestatSetSize, false},
		{"fd_filestat_set_times", "iIIi", (*Process).fdFilestatSetTimes, false},
		{"fd_pread", "iiiIi", (*Process).fdPread, true},
		{"fd_prestat_dir_name", "iii", (*Process).fdPrestatDirName, true},
		{"fd_prestat_get", "ii", (*Process).fdPrestatGet, true},
		{"fd_pwrite", "iiiIi", (*Process).fdPwrite, false},
		{"fd_read", "iiii", (*Process).fdRead, true},
		{"fd_readdir", "iiiIi", (*Process).fdReaddir, true},
		{"fd_renumber", "ii", (*Process).fdRenumber, false},
		{"fd_seek", "iIii", (*Process).fdSeek, true},
		{"fd_sync", "i", (*Process).fdCheck, false},
		{"fd_tell", "ii", (*Process).fdTell, true},
		{"fd_write", "iiii", (*Process).fdWrite, true},
		{"path_create_directory", "iii", (*Process).pathCreateDirectory, false},
		{"path_filestat_get", "iiiii", (*Process).pathFilestatGet, true},
		{"path_filestat_set_times", "iiiiIIi", (*Process).pathFilestatSetTimes, false},
		{"path_link", "iiiiiii", (*Process).pathLink, false},
		{"path_open", "iiiiiIIii", (*Process).pathOpen, false},
		{"path_readlink", "iiiiii", (*Process).pathReadlink, true},
		{"path_remove_directory", "iii", (*Process).pathRemoveDirectory, false},
		{"path_rename", "iiiiii", (*Process).pathRename, false},
		{"path_symlink", "iiiii", (*Process).pathSymlink, false},
		{"path_unlink_file", "iii", (*Process).pathUnlinkFile, false},
		{"poll_oneoff", "iiii", (*Process).pollOneoff, false},
		{"proc_exit", "i", func(_ *Process, a arguments) error { return Exit(a.u32(0)) }, true},
		{"proc_raise", "i", unsupported, true},
		{"random_get", "ii", (*Process).randomGet, true},
		{"sched_yield", "", func(*Process, arguments) error { return nil }, true},
		{"sock_accept", "iii", unsupported, true},
		{"sock_recv", "iiiiii", unsupported, true},
		{"sock_send", "iiiii", unsupported, true},
		{"sock_shutdown", "ii", unsupported, true},
	}
}

func whelkFunctions() []Function {
	return []Function{
		{"cwd_get", "iii", (*Process).cwdGet, true},
		{"fd_dup", "ii", (*Process).fdDup, false},
		{"fd_lock", "ii", (*Process).fdLock, true},
		{"fd_stat", "ii", (*Process).fdStat, true},
		{"filter_start", "iiiii", (*Process).filterStart, false},
		{"filter_wait", "ii", (*Process).filterWait, false},
		{"identity_get", "i", (*Process).identityGet, true},
		{"owner_name", "iiiii", (*Process).ownerName, true},
		{"path_access", "iii", (*Process).pathAccess, true},
		{"path_chmod", "iii", (*Process).pathChmod, false},
		{"path_lchown", "iiii", (*Process).pathLchown, false},
		{"path_mkfifo", "iii", (*Process).pathMkfifo, false},
		{"path_set_times", "iiii", (*Process).pathSetTimes, false},
		{"path_stat", "iiiii", (*Process).pathStat, true},
		{"sigpipe_ignore", "", (*Process).sigpipeIgnore, false},
	}
}

func unsupported(*Process, arguments) error { return vfs.ENOTSUP }
