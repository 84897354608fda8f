"""The UVigo system's stages: changes, segments, their tree, and where to cut it."""
