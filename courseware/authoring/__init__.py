"""Make releases and solutions, and prove a coursework's tests."""
