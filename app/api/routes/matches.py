"""Routes that find the same picture."""

from app.api.routing import new_router

router = new_router("matches")
