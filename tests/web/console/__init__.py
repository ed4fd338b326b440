"""A package, so that the `browser` fixture can last as long as these tests and no longer."""
