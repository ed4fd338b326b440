"""A skill's evals, read in the shapes in which authors write them."""

from app.skill_format.evals.model import Case, Check, Suite
from app.skill_format.evals.places import is_eval_file
from app.skill_format.evals.suite import read_suite

__all__ = ["Case", "Check", "Suite", "is_eval_file", "read_suite"]
