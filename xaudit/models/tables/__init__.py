"""Models of tables: those that the harness fits, and the user's own."""
