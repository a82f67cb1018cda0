// Package prefault maps the start of the heap with one system call, where the init
// functions of the program's libraries would fault it in a page at a time. That saves
// about a twelfth of a short run. It imports next to nothing, so that it is initialised before them.
package prefault
