# Runs on the crates in the Makefile's AS_UNIX, before the patches. Without it
# they take their fallbacks for systems that have no modes, owners, inodes or
# byte strings. uucore::unix supplies what the Unix branches need.
s/cfg(unix)/cfg(all())/
s/cfg(not(unix))/cfg(any())/
s/cfg!(unix)/cfg!(all())/
s/std::os::unix/uucore::unix/
