"""The job as DataFrame transformations. Start with `pipeline`. All of it runs on Spark Connect."""
