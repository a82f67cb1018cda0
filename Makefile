.PHONY: test vulncheck

test:
	go test ./...

# It needs Go's vulnerability database, so it is no part of .ci/run.
vulncheck:
	go run golang.org/x/vuln/cmd/govulncheck@latest ./...
