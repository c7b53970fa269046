"""The routes. Each parses a request, calls one service and shapes the reply."""
