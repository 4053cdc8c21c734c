"""From paths to documents. Nothing is skipped or misread without a word."""
