"""How skills get written and improved: induction from episodes, and curation of the library."""
