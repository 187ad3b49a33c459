"""From a file in any known layout to a plain table, with what that layout is known to mean."""
