# The tools come from the project's own environment, so they are the versions that CI runs.
repos:
  - repo: local
    hooks:
      - id: ruff-check
        name: ruff check
        entry: ruff check --fix
        language: system
        types_or: [python, pyi, jupyter]
      - id: ruff-format
        name: ruff format
        entry: ruff format
        language: system
        types_or: [python, pyi, jupyter]
      - id: lint-imports
        name: imports point one way
        entry: lint-imports
        language: system
        files: ^fuzzymoo/
        pass_filenames: false
