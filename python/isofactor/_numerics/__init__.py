"""Linear algebra on rows: the sample matrix, PCA, the eigensolver, ICA and the backend."""
