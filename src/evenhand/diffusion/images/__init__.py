"""Image files, and the tables that give them captions and labels."""
