version: "2"
linters:
  default: standard
  enable:
    - errorlint
    - unconvert
  exclusions:
    presets:
      - std-error-handling
    rules:
      # The evaluator's signals are never wrapped, and are compared in its innermost loops.
      - path: internal/cmds/jq/eval/
        linters: [errorlint]
    paths:
      - node_modules
formatters:
  enable:
    - gofmt
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
