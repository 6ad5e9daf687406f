"""Choosing a recipe, naming templates, and labelling segments with them."""
