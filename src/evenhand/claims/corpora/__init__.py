"""Articles and their claims: in memory, on disk, and as coded truth."""
