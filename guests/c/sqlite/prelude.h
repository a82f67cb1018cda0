// Read before SQLite's shell, which expects these of a Unix.
#include <stddef.h>
#include <sys/types.h>

char *realpath(const char *path, char *resolved);
int chmod(const char *path, mode_t mode);
