"""The paper's classifier, its settings and its files."""
