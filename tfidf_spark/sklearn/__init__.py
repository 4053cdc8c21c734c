"""scikit-learn's interface on this project's core, and models that cross between the two."""

from tfidf_spark.sklearn.vectorizer import TfidfVectorizer

__all__ = ["TfidfVectorizer"]
