"""Routes for tags that learn."""

from app.api.routing import new_router

router = new_router("tags")
