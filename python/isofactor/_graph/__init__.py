"""The neighbour graph, its cleaning, and the embeddings that are computed from it."""
