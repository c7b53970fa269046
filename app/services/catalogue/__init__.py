"""Which features the collection has, and the vector space that they make."""
