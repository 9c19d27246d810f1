"""Plain typed data."""
