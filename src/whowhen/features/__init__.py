"""Features of 16 kHz audio, one row a frame."""
