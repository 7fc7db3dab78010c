"""The ways of proposing factors. Each gives tasks to the pool, and none compares results."""
