"""People, who sign in through the company's provider. All that they hold is tokens."""
