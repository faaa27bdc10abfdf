"""Making and changing colliders, and keeping them in step with their pieces."""
