"""One reader for each form of transcript, each of which gives steps."""
