"""Features of colour and brightness."""
