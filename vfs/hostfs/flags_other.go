//go:build !unix

package hostfs

const neverWait = 0
