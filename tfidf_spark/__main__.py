from tfidf_spark.cli import main

main()
