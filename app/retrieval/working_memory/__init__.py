"""What a live episode holds, after RAISE: history, scratchpad, examples and trajectory."""
