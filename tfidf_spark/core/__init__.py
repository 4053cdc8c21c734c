"""Counting, formulas and weighing on Arrow and NumPy data. Nothing here knows of Spark."""
