"""Limit tables and lists of tests as data, and the decision rule."""
