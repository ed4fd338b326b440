"""Induction without a model, as pure functions. `library.induce_library` runs the stages."""
