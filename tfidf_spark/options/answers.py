"""The options of the answers that are drawn from vectors."""

from tfidf_spark.options.spec import Spec, number, whole

TOP = Spec("top", 10, whole(1, 2**31 - 1), "How many to give for each.")
MIN_SCORE = Spec("min_score", 0.0, number(0, 1), "Leave out pairs with a lower cosine.")
DUPLICATE_SCORE = Spec("min_score", 0.9, number(0, 1), "The cosine that links two documents.")
