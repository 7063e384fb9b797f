"""From an article to what a model reads: sentences, masked and tokenised."""
