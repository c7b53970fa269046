"""Retrieval, feedback and classification, measured on a folder of class subfolders."""
