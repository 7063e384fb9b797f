"""From a user's files to a corpus, with an account of each file."""
