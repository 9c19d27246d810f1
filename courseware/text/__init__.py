"""Markdown, formulas and CSV files: nothing about marks."""
