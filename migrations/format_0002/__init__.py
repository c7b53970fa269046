"""The steps of migration 0002, one for each topic. They name tables as they were then, not as the code has them."""
