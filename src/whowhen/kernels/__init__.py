"""What compiled loops are written with: a caching decorator and a vector type."""
