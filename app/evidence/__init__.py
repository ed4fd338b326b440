"""Whether a skill helps: trials, agents' reports, utility scores and the library's health."""
