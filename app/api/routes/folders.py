"""Routes for the folders that were added in place."""

from app.api.routing import new_router

router = new_router("folders")
