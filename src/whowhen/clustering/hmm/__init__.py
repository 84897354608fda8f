"""The ICSI system's clustering: starts, the merge test, the loop, and links between blocks."""
