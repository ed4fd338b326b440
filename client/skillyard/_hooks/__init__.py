"""What Claude Code and Codex run once they are connected. `main` is the way in.

A hook is a new process that the person's prompt waits for. So outside `background`, this package
imports only a few quick standard modules, and not even `typing` or `dataclasses`.
"""
