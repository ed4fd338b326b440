"""Links from tasks to the skills that worked on them, learnt from reports and episodes."""
