"""An inverted index of the images' fields, for filters, groups, facets and order."""
