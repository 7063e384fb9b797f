"""The routes that the review page calls. They are for that page alone."""
