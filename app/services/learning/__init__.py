"""Classifiers, both those that users teach and the built-in one."""
