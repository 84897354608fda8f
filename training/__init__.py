"""Recipes for the weights that whowhen ships."""
