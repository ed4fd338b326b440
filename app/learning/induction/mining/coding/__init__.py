"""From coding sessions to each project's ways of working: its commands, their order and fixes."""
