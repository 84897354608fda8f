"""Decoding, and reading audio in blocks."""
