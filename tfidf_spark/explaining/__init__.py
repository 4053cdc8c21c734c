"""The arithmetic behind a weight, and why two formulas disagree. Nothing here needs Spark."""
