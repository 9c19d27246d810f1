"""The proof that the notebooks' tests mark correctly. `make proof` prints its table."""
