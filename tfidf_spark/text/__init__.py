"""From one text to its terms. Nothing here knows of Arrow or Spark."""
