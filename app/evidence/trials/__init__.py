"""Trials: measuring what a version does by withholding it at random, and acting on the result."""
