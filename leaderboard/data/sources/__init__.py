"""Series that are downloaded or generated."""
