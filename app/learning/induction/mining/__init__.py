"""Induction without a model, as pure functions. `pipeline.induce_library` runs the stages."""
