"""The ways of proposing factors for a contest."""
