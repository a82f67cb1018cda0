version: "2"
linters:
  default: standard
  enable:
    - errorlint
    - unconvert
  exclusions:
    presets:
      - std-error-handling
    paths:
      - node_modules
formatters:
  enable:
    - gofmt
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
