"""Running jobs: the scheduler, the process pool, Ray and the cache."""
