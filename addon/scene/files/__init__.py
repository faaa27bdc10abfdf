"""colliders.json, models, pages and .blend files, in and out."""
