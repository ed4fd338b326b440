"""One reader for each form of log. A reader takes rows in order and tells a `Recorder`."""
